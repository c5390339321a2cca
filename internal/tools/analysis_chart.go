package tools

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
)

func analysisChart(devices []analyzedDevice, request metrics.Request, threshold *float64) chart.Chart {
	drawing := chart.Chart{Metric: request.Properties[0], From: request.Window.From, To: request.Window.To, Threshold: threshold}
	for _, device := range devices {
		line := chart.Line{Name: strings.TrimSpace(device.name + " " + device.item)}
		for _, s := range device.samples {
			_, afterGap := slices.BinarySearchFunc(device.Gaps, s.At, func(gap stats.Span, at time.Time) int { return gap.End.Compare(at) })
			line.Points = append(line.Points, chart.Point{At: s.At, Mean: s.Mean, Min: s.Min, Max: s.Max, AfterGap: afterGap})
		}
		drawing.Lines = append(drawing.Lines, line)
	}
	subject := words.Count(len(devices), "device")
	if len(devices) == 1 {
		subject = drawing.Lines[0].Name
	}
	drawing.Title = fmt.Sprintf("%s on %s", drawing.Metric, subject)
	return drawing
}
