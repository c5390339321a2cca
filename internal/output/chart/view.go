// Package chart draws series: as a picture, and as an interactive view for hosts with MCP Apps.
package chart

import (
	_ "embed"
	"encoding/json"
	"strconv"
)

// The interactive view, as an MCP resource.
const (
	ViewURI  = "ui://lumics/chart.html"
	ViewMIME = "text/html;profile=mcp-app"
	// ViewKey is where a result's _meta holds the view's data.
	ViewKey = "lumics/chart"
)

// ViewHTML is the view, which loads nothing from anywhere.
//
//go:embed view.html
var ViewHTML string

// viewDetail is the points per line in the view. Gaps can add as many again.
const viewDetail = 300

// View is the data that ViewHTML shows. Each line has runs without gaps, of
// points that are [epoch ms, mean] or [epoch ms, mean, min, max].
func (c Chart) View() (json.RawMessage, error) {
	type viewLine struct {
		Name string        `json:"name"`
		Runs [][][]float64 `json:"runs"`
	}
	lines := make([]viewLine, len(c.Lines))
	for i, line := range c.Lines {
		lines[i] = viewLine{label(line.Name), [][][]float64{}}
		for _, run := range splitAtGaps(thin(line.Points, viewDetail)) {
			points := make([][]float64, len(run))
			for j, p := range run {
				points[j] = []float64{float64(p.At.UnixMilli()), sixDigits(p.Mean)}
				if p.Min != p.Max {
					points[j] = append(points[j], sixDigits(p.Min), sixDigits(p.Max))
				}
			}
			lines[i].Runs = append(lines[i].Runs, points)
		}
	}
	return json.Marshal(struct {
		Title     string     `json:"title"`
		Metric    string     `json:"metric"`
		From      int64      `json:"from"`
		To        int64      `json:"to"`
		Threshold *float64   `json:"threshold,omitempty"`
		Lines     []viewLine `json:"lines"`
	}{label(c.Title), label(c.Metric), c.From.UnixMilli(), c.To.UnixMilli(), c.Threshold, lines})
}

// sixDigits drops the digits that averaging adds.
func sixDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64) // It was just formatted.
	return rounded
}
