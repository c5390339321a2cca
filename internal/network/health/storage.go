package health

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const fullPercent = 90

func (k *checker) storage(ctx context.Context, v *metrics.Vocabulary) (judges []judge) {
	for _, itemType := range v.TypesWith(role.Used) {
		volumes := k.scope.Volumes(ctx, v, itemType)
		wanted := volumes.Wanted(role.Used, role.Size, role.BlockSize)
		judges = append(judges, judge{Storage, wanted, func(ctx context.Context, _ metrics.Sweep, grid *metrics.Grid) (found []Condition, _ string) {
			unsized := 0
			for _, volume := range volumes.In(ctx, grid) {
				percent, bytes := volumes.Use(volume, 0)
				if !percent.Known() {
					unsized++
					continue
				}
				c := conditionOf(volume)
				c.UsedPercent, c.FreeGB, c.weight = &percent.Max, known(bytes*(100-percent.Max)/100/1e9), percent.Max
				if percent.Max >= fullPercent {
					c.raise(VolumeFull, percent.Max, "%.0f%% used", percent.Max)
				}
				found = append(found, c)
			}
			if unsized > 0 {
				caveat.Add(ctx, caveat.Unjudged.About(itemType, "Not judged: %s whose size is unknown, or less than what is used.", words.Count(unsized, "volume")))
			}
			return found, assumed(wanted.Metrics[0]) + " usedPercent is the window's highest."
		}})
	}
	return judges
}
