// Package qr draws QR codes that are fit to print.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/boombuler/barcode/qr"

	"ginnel/pkg/domain/link"
)

// Sizes are the side of the picture, in pixels.
const (
	DefaultSize = 512
	MinSize     = 64
	MaxSize     = 4096
)

// quietZone is the white border that the standard asks for, in modules.
const quietZone = 4

// grid is a code with its quiet zone.
type grid struct {
	code image.Image
	side int
}

func encode(text string, size int) (grid, error) {
	if size < MinSize || size > MaxSize {
		return grid{}, link.Invalidf("size", "must be a whole number of pixels from %d to %d", MinSize, MaxSize)
	}
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return grid{}, fmt.Errorf("encoding a QR code: %w", err)
	}
	return grid{code: code, side: code.Bounds().Dx() + 2*quietZone}, nil
}

func (g grid) isDark(x, y int) bool {
	module := image.Pt(x-quietZone, y-quietZone)
	if !module.In(g.code.Bounds()) {
		return false
	}
	red, _, _, _ := g.code.At(module.X, module.Y).RGBA()
	return red == 0
}

// PNG returns a picture of exactly the given size. Each module has a whole number of pixels, so that edges
// stay sharp, and what is left over widens the border. A bad size is link.ErrInvalid.
func PNG(text string, size int) ([]byte, error) {
	g, err := encode(text, size)
	if err != nil {
		return nil, err
	}
	scale := size / g.side
	if scale == 0 {
		return nil, link.Invalidf("size", "must be at least %d for a link this long", g.side)
	}
	margin := (size - scale*g.side) / 2
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
	dark := bytes.Repeat([]byte{1}, scale)
	for y := range g.side {
		for x := range g.side {
			for row := 0; row < scale && g.isDark(x, y); row++ {
				copy(picture.Pix[picture.PixOffset(margin+x*scale, margin+y*scale+row):], dark)
			}
		}
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, picture)
	return encoded.Bytes(), err
}

// SVG returns a drawing that scales to any size. A bad size is link.ErrInvalid.
func SVG(text string, size int) ([]byte, error) {
	g, err := encode(text, size)
	if err != nil {
		return nil, err
	}
	var drawing bytes.Buffer
	fmt.Fprintf(&drawing, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[2]d %[2]d" shape-rendering="crispEdges">`+
		`<rect width="%[2]d" height="%[2]d" fill="#fff"/><path fill="#000" d="`, size, g.side)
	for y := range g.side {
		for x := 0; x < g.side; x++ {
			start := x
			for g.isDark(x, y) {
				x++
			}
			if x > start {
				fmt.Fprintf(&drawing, "M%d %dh%[3]dv1h-%[3]dz", start, y, x-start)
			}
		}
	}
	drawing.WriteString(`"/></svg>` + "\n")
	return drawing.Bytes(), nil
}
