package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"
	"time"
)

const (
	width, height = 900, 450
	edge          = 16
	legendRow     = 19
	// pictureDetail is the points per line, about one for every three pixels.
	pictureDetail = 300
)

var (
	textInk      = color.NRGBA{0x1f, 0x29, 0x37, 0xff}
	axisInk      = color.NRGBA{0x4b, 0x55, 0x63, 0xff}
	gridInk      = color.NRGBA{0xe5, 0xe7, 0xeb, 0xff}
	thresholdInk = color.NRGBA{0xdc, 0x26, 0x26, 0xff}
	lineInks     = []color.NRGBA{
		{0x25, 0x63, 0xeb, 0xff}, {0xea, 0x7c, 0x0c, 0xff}, {0x05, 0x96, 0x69, 0xff}, {0x93, 0x33, 0xea, 0xff}, {0xec, 0x48, 0x99, 0xff},
		{0x06, 0xb6, 0xd4, 0xff}, {0x85, 0x4d, 0x0e, 0xff}, {0x84, 0xb8, 0x16, 0xff}, {0x1e, 0x29, 0x5b, 0xff}, {0x8b, 0x93, 0xa1, 0xff},
	}
)

// picture is a chart being drawn.
type picture struct {
	Chart
	canvas
	small     pen
	plot      image.Rectangle
	low, high float64
}

// PNG draws the chart: a line of means for each device, in a paler band of the extremes.
func (c Chart) PNG() ([]byte, error) {
	large, err := newPen(18)
	if err != nil {
		return nil, err
	}
	small, err := newPen(13)
	if err != nil {
		return nil, err
	}
	p := picture{Chart: c, canvas: newCanvas(width, height), small: small}
	p.write(large, large.fit(c.Title, width-2*edge), edge, 28, textInk)
	p.axes(p.legend() + edge)
	// Every band goes first, so that none tints another device's line.
	for i, line := range c.Lines {
		p.band(line, lineInks[i%len(lineInks)])
	}
	for i, line := range c.Lines {
		p.means(line, lineInks[i%len(lineInks)])
	}
	if c.Threshold != nil {
		p.dashes(p.plot.Min.X, p.plot.Max.X, int(p.y(*c.Threshold)+0.5), thresholdInk)
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, p.RGBA)
	return encoded.Bytes(), err
}

// legend draws rows of names below the title, and returns where they end.
func (p *picture) legend() (bottom int) {
	const swatch, longestName = 24, 230
	x, y := edge, 52
	entry := func(text string) (left int) {
		size := swatch + p.small.width(text)
		if x+size > width-edge {
			x, y = edge, y+legendRow
		}
		p.write(p.small, text, x+swatch, y, textInk)
		left = x
		x += size + edge
		return left
	}
	for i, line := range p.Lines {
		name := p.small.fit(line.Name, longestName)
		if len(line.Points) == 0 {
			name += " (no data)"
		}
		left := entry(name)
		p.box(image.Rect(left, y-6, left+18, y-3), lineInks[i%len(lineInks)])
	}
	if p.Threshold != nil {
		left := entry(fmt.Sprintf("threshold %.10g", *p.Threshold))
		p.dashes(left, left+18, y-4, thresholdInk)
	}
	return y
}

// axes places the plot below top, and draws its grid and labels.
func (p *picture) axes(top int) {
	ticks := valueTicks(p.extent())
	p.low, p.high = ticks[0].value, ticks[len(ticks)-1].value
	widest := 0
	for _, tick := range ticks {
		widest = max(widest, p.small.width(tick.text))
	}
	p.plot = image.Rect(44+widest, top, width-2*edge, height-52)
	left, right, bottom := p.plot.Min.X, p.plot.Max.X, p.plot.Max.Y
	for _, tick := range ticks {
		y := int(p.y(tick.value))
		p.box(image.Rect(left, y, right, y+1), gridInk)
		p.write(p.small, tick.text, left-7-p.small.width(tick.text), y+5, axisInk)
	}
	for _, tick := range timeTicks(p.From.UTC(), p.To) {
		x := int(p.x(tick.at))
		p.box(image.Rect(x, top, x+1, bottom+5), gridInk)
		p.write(p.small, tick.text, x-p.small.width(tick.text)/2, bottom+19, axisInk)
	}
	p.box(image.Rect(left, bottom, right, bottom+1), axisInk)
	const layout = "2006-01-02 15:04"
	caption := "Time (UTC), " + p.From.UTC().Format(layout) + " to " + p.To.UTC().Format(layout)
	p.write(p.small, caption, (left+right-p.small.width(caption))/2, height-12, textInk)
	p.writeVertical(p.small, p.small.fit(p.Metric, p.plot.Dy()), 12, (top+bottom)/2, textInk)
}

func (p *picture) x(at time.Time) float64 {
	return float64(p.plot.Min.X) + float64(p.plot.Dx())*fraction(float64(at.Sub(p.From)), float64(max(1, p.To.Sub(p.From))))
}

func (p *picture) y(value float64) float64 {
	return float64(p.plot.Max.Y) - float64(p.plot.Dy())*fraction(value-p.low, p.high-p.low)
}

func fraction(part, whole float64) float64 { return min(max(part/whole, 0), 1) }

func (p *picture) path(points []Point, figure func(Point) float64) (path []xy) {
	for _, point := range points {
		path = append(path, xy{p.x(point.At), p.y(figure(point))})
	}
	return path
}

func (p *picture) band(line Line, ink color.NRGBA) {
	for _, run := range splitAtGaps(thin(line.Points, pictureDetail)) {
		lows := p.path(run, func(point Point) float64 { return point.Min })
		slices.Reverse(lows)
		outline := append(p.path(run, func(point Point) float64 { return point.Max }), lows...)
		p.polygon(outline...)
		// The outline keeps a peak of one point from fading to a sliver.
		p.stroke(outline, 1)
	}
	ink.A = 0x55
	p.paint(ink)
}

func (p *picture) means(line Line, ink color.NRGBA) {
	for _, run := range splitAtGaps(thin(line.Points, pictureDetail)) {
		p.stroke(p.path(run, func(point Point) float64 { return point.Mean }), 1.6)
	}
	p.paint(ink)
}
