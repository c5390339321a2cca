package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// typeface is parsed at the first picture, to keep it out of the start-up.
var typeface = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(goregular.TTF) })

// pen writes at one size. It is not safe for concurrent use.
type pen struct{ font.Face }

func newPen(size float64) (pen, error) {
	parsed, err := typeface()
	if err != nil {
		return pen{}, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72, Hinting: font.HintingFull})
	return pen{face}, err
}

func (p pen) width(text string) int { return font.MeasureString(p, text).Ceil() }

// fit shortens text to a width in its middle, since device names often differ
// only at the end, and replaces what the typeface lacks.
func (p pen) fit(text string, width int) string {
	text = strings.Map(func(r rune) rune {
		if _, has := p.GlyphAdvance(r); !has {
			return '?'
		}
		return r
	}, label(text))
	runes := []rune(text)
	for keep := len(runes) - 1; keep >= 0 && p.width(text) > width; keep-- {
		text = string(runes[:keep-keep/3]) + "…" + string(runes[len(runes)-keep/3:])
	}
	return text
}

type xy struct{ x, y float64 }

type canvas struct {
	*image.RGBA
	shapes *vector.Rasterizer
}

func newCanvas(width, height int) canvas {
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height)), vector.NewRasterizer(width, height)}
	c.box(c.Rect, color.White)
	return c
}

func (c canvas) box(r image.Rectangle, ink color.Color) {
	draw.Draw(c.RGBA, r, image.NewUniform(ink), image.Point{}, draw.Over)
}

// write starts text at x, on the baseline y.
func (c canvas) write(p pen, text string, x, y int, ink color.Color) {
	(&font.Drawer{Dst: c.RGBA, Src: image.NewUniform(ink), Face: p, Dot: fixed.P(x, y)}).DrawString(text)
}

// writeVertical writes text from bottom to top, with its left edge at x and its middle at y.
func (c canvas) writeVertical(p pen, text string, x, y int, ink color.Color) {
	width, height := p.width(text), p.Metrics().Height.Ceil()+2
	flat := newCanvas(width, height)
	flat.write(p, text, 0, p.Metrics().Ascent.Ceil(), ink)
	for along := range width {
		for across := range height {
			c.SetRGBA(x+across, y+width/2-along, flat.RGBAAt(along, across))
		}
	}
}

// polygon adds a shape for the next paint.
func (c canvas) polygon(corners ...xy) {
	c.shapes.MoveTo(float32(corners[0].x), float32(corners[0].y))
	for _, corner := range corners[1:] {
		c.shapes.LineTo(float32(corner.x), float32(corner.y))
	}
	c.shapes.ClosePath()
}

// stroke adds a line for the next paint. A lone point becomes a dot.
func (c canvas) stroke(path []xy, width float64) {
	if len(path) == 1 {
		path = []xy{{path[0].x - width/2, path[0].y}, {path[0].x + width/2, path[0].y}}
		width *= 2
	}
	for i := 1; i < len(path); i++ {
		a, b := path[i-1], path[i]
		length := math.Hypot(b.x-a.x, b.y-a.y)
		if length == 0 {
			continue
		}
		// Each piece overshoots by half the width, which fills the joints.
		dx, dy := (b.x-a.x)/length*width/2, (b.y-a.y)/length*width/2
		c.polygon(xy{a.x - dx - dy, a.y - dy + dx}, xy{b.x + dx - dy, b.y + dy + dx}, xy{b.x + dx + dy, b.y + dy - dx}, xy{a.x - dx + dy, a.y - dy - dx})
	}
}

func (c canvas) paint(ink color.Color) {
	c.shapes.Draw(c.RGBA, c.Rect, image.NewUniform(ink), image.Point{})
	c.shapes.Reset(c.Rect.Dx(), c.Rect.Dy())
}

func (c canvas) dashes(from, to, y int, ink color.Color) {
	for x := from; x < to; x += 11 {
		c.box(image.Rect(x, y-1, min(x+7, to), y+1), ink)
	}
}
