package files

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// maxStemBytes leaves room for a number and an extension within any file system's limit.
const maxStemBytes = 120

// mediaTypes are those of the files that tools write, by extension.
var mediaTypes = map[string]string{
	".csv": "text/csv", ".json": "application/json", ".html": "text/html",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

var (
	typedExtensions = regexp.MustCompile(`(?i)(\.(csv|json|html?|xlsx?|pdf|txt))+$`)
	windowsDevice   = regexp.MustCompile(`(?i)^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)`)
)

// splitName gives name's last extension, and the rest as a stem that is one plain name on every system.
func splitName(name string) (stem, extension string) {
	extension = path.Ext(name)
	stem = typedExtensions.ReplaceAllString(strings.TrimSpace(strings.TrimSuffix(name, extension)), "")
	stem = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '-'
		}
		return r
	}, stem)
	stem = strings.TrimLeft(stem, ".-~ ")
	stem = strings.TrimRight(strings.ToValidUTF8(stem[:min(len(stem), maxStemBytes)], ""), ".- ")
	if windowsDevice.MatchString(stem) {
		stem = "_" + stem
	}
	return cmp.Or(stem, "lumics"), extension
}
