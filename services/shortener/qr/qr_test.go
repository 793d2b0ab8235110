package qr_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"

	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/qr"
)

// longest is the short URL of the longest alias, in four-byte letters.
var longest = "https://go.example.org/" + strings.Repeat("%F0%A0%80%80", link.MaxAliasLength)

func wantDecoded(t *testing.T, picture image.Image, want string) {
	t.Helper()
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	if err != nil {
		t.Fatal(err)
	}
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	if err != nil || result.GetText() != want {
		t.Errorf("decoded %v, %v, want %s", result, err, want)
	}
}

func TestPNGDecodes(t *testing.T) {
	for text, size := range map[string]int{"https://go.example.org/aB3x9Zq": 301, longest: qr.DefaultSize} {
		encoded, err := qr.PNG(text, size)
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(encoded))
		if err != nil || picture.Bounds() != image.Rect(0, 0, size, size) {
			t.Fatalf("a picture of size %d: %v", size, err)
		}
		wantDecoded(t, picture, text)
	}
}

func TestSVGDecodes(t *testing.T) {
	const text, scale = "https://go.example.org/aB3x9Zq", 4
	encoded, err := qr.SVG(text, 200)
	var drawing struct {
		Path struct {
			D string `xml:"d,attr"`
		} `xml:"path"`
	}
	if err := errors.Join(err, xml.Unmarshal(encoded, &drawing)); err != nil {
		t.Fatal(err)
	}
	picture := image.NewGray(image.Rect(0, 0, 200, 200))
	draw.Draw(picture, picture.Bounds(), image.White, image.Point{}, draw.Src)
	for run := range strings.SplitSeq(strings.TrimSuffix(drawing.Path.D, "z"), "z") {
		var x, y, width int
		if _, err := fmt.Sscanf(run, "M%d %dh%d", &x, &y, &width); err != nil {
			t.Fatal(err)
		}
		draw.Draw(picture, image.Rect(x*scale, y*scale, (x+width)*scale, (y+1)*scale), image.Black, image.Point{}, draw.Src)
	}
	wantDecoded(t, picture, text)
}

func TestSizesThatCannotWork(t *testing.T) {
	for _, size := range []int{0, qr.MinSize, qr.MaxSize + 1} {
		if _, err := qr.PNG(longest, size); !errors.Is(err, link.ErrInvalid) {
			t.Errorf("size %d: %v", size, err)
		}
	}
}
