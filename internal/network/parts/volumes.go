package parts

import (
	"context"
	"math"
	"regexp"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// notADisk matches what HOST-RESOURCES-MIB lists beside volumes, and which is full by design.
var notADisk = regexp.MustCompile(`(?i)^((physical|virtual|cached|shared|available|real) memory|memory buffers|swap space)$|^/snap/`)

// Volumes are the disks and file systems of one item type.
type Volumes struct{ *Components }

func (s *Scope) Volumes(ctx context.Context, v *metrics.Vocabulary, itemType string) *Volumes {
	return &Volumes{s.Components(ctx, v, itemType)}
}

func (v *Volumes) In(ctx context.Context, grid *metrics.Grid) []Part {
	return slices.DeleteFunc(v.Components.In(ctx, grid), func(part Part) bool { return notADisk.MatchString(part.Name) })
}

// Use gives how full a volume is, in percent, and its size in bytes. What is unknown or cannot hold is NaN.
func (v *Volumes) Use(volume Part, slice int) (percent metrics.Figure, bytes float64) {
	inBytes := func(r role.Role) float64 {
		if v.Roles[r].MeasuredIn() == role.Blocks {
			return v.Figure(volume.Row, role.BlockSize, slice).Max
		}
		return 1
	}
	percent, size := v.Figure(volume.Row, role.Used, slice), v.Figure(volume.Row, role.Size, slice).Max
	switch unit := v.Roles[role.Used].MeasuredIn(); unit {
	case role.Percent, role.Fraction:
	case v.Roles[role.Size].MeasuredIn():
		percent = percent.Times(100 / size)
	default:
		percent = percent.Times(100 * inBytes(role.Used) / (size * inBytes(role.Size)))
	}
	// A file system's reserve lets it pass 100 a little.
	if !(percent.Max <= 110) {
		percent = percent.Times(math.NaN())
	}
	return percent, size * inBytes(role.Size)
}
