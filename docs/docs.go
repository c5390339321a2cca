// Package docs holds the manual, which the server also offers as MCP resources.
package docs

import "embed"

// Pages are the manual's pages.
//
//go:embed *.md
var Pages embed.FS
