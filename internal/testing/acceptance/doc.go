// Package acceptance tests the built program as its users run it. Tests behind
// the "external" tag need other programs, which .ci/run installs.
package acceptance
