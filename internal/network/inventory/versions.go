package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

var versionPart = regexp.MustCompile(`\d+|\pL+`)

// release is a version as it compares: 17.09.04a has the parts 17, 9, 4 and a.
type release struct {
	// system is the words before the first number, such as "ubuntu". Only releases of one system compare.
	system string
	parts  []string
}

func isNumber(part string) bool { return part[0] <= '9' }

// releaseOf has no parts for a version without a number.
func releaseOf(version string) (r release) {
	for _, part := range versionPart.FindAllString(strings.ToLower(version), -1) {
		switch {
		case isNumber(part):
			r.parts = append(r.parts, cmp.Or(strings.TrimLeft(part, "0"), "0"))
		case r.parts != nil:
			r.parts = append(r.parts, part)
		case part != "v" && part != "version":
			r.system += part
		}
	}
	for len(r.parts) > 1 && r.parts[len(r.parts)-1] == "0" {
		r.parts = r.parts[:len(r.parts)-1]
	}
	return r
}

func (r release) compare(other release) int {
	return slices.CompareFunc(r.parts, other.parts, func(a, b string) int {
		switch {
		case isNumber(a) && isNumber(b):
			return cmp.Or(len(a)-len(b), strings.Compare(a, b))
		case isNumber(a) != isNumber(b):
			// Digits sort before letters, but 17.9.1 follows 17.9a.
			return strings.Compare(b, a)
		}
		return strings.Compare(a, b)
	})
}

// laggingVersions measures each model against the newest release that half of it has reached, so that a pilot accuses nobody.
func (s survey) laggingVersions() (findings []finding, note string) {
	type fleet struct{ model, system string }
	releases, unknown := map[string]release{}, 0
	fleets := groupBy(s.enabled, func(d *device) fleet {
		if _, read := releases[d.version]; !read {
			releases[d.version] = releaseOf(d.version)
		}
		if d.model != "" && releases[d.version].parts != nil {
			return fleet{d.modelKey(), releases[d.version].system}
		}
		if inScope(d) {
			unknown++
		}
		return fleet{}
	})
	for _, devices := range fleets {
		running := groupBy(devices, func(d *device) string { return d.version })
		var usual string
		reached := 0
		for _, version := range slices.SortedFunc(maps.Keys(running), func(a, b string) int { return cmp.Or(releases[b].compare(releases[a]), strings.Compare(a, b)) }) {
			if 2*reached < len(devices) || releases[version].compare(releases[usual]) == 0 {
				usual, reached = version, reached+len(running[version])
			} else if behind := slices.DeleteFunc(running[version], func(d *device) bool { return d.outOfScope }); len(behind) > 0 {
				findings = append(findings, finding{
					weight: float64(len(behind)), devices: behind, subject: words.Clip(behind[0].model, 40) + " on " + words.Clip(version, 40),
					detail: fmt.Sprintf(", while %d of %d run %s or later: %s", reached, len(devices), words.Clip(usual, 40), some(behind, (*device).label)),
				})
			}
		}
	}
	if unknown > 0 {
		note = fmt.Sprintf("No model or version to compare: %s.", words.Count(unknown, "device"))
	}
	return findings, note
}
