package linkfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Encoding is a file's character encoding.
type Encoding string

// The encodings. ASCII gives way to UTF8 or Windows1252 at the first record that shows which it is.
const (
	ASCII       Encoding = "ASCII"
	UTF8        Encoding = "UTF-8"
	UTF16       Encoding = "UTF-16"
	UTF32       Encoding = "UTF-32"
	Windows1252 Encoding = "Windows-1252"
)

const byteOrderMark = "\ufeff"

// openText drops a byte-order mark and converts wide encodings to UTF-8. Single-byte text passes
// through, because its encoding may only show late: see source.decode.
func openText(r io.Reader) (io.Reader, Encoding, error) {
	in := bufio.NewReader(r)
	head, err := in.Peek(4)
	if errors.Is(err, io.EOF) {
		return bytes.NewReader(bytes.TrimPrefix(head, []byte(byteOrderMark))), ASCII, nil
	} else if err != nil {
		return nil, "", fmt.Errorf("read the file: %w", err)
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts("PK\x03\x04"), starts("\xd0\xcf\x11\xe0"):
		return nil, "", fmt.Errorf("%w: it is a workbook or a ZIP archive; save or unpack it as CSV", ErrUnreadable)
	case starts("\x1f\x8b"):
		return nil, "", fmt.Errorf("%w: it is compressed with gzip; unpack it first", ErrUnreadable)
	case starts(byteOrderMark):
		_, err = in.Discard(len(byteOrderMark))
		return in, UTF8, err
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Reader(in), UTF32, nil
	case starts("\xff\xfe"), starts("\xfe\xff"), head[1] == 0 && head[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in), UTF16, nil
	case head[0] == 0 && head[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(in), UTF16, nil
	}
	return in, ASCII, nil
}

// guessEncoding goes by the majority, so that one damaged character doesn't condemn a file.
func guessEncoding(text []byte) Encoding {
	valid, invalid := 0, 0
	for i := 0; i < len(text); i++ {
		if text[i] < utf8.RuneSelf {
			continue
		}
		if _, size := utf8.DecodeRune(text[i:]); size > 1 {
			valid++
			i += size - 1
		} else {
			invalid++
		}
	}
	switch {
	case valid+invalid == 0:
		return ASCII
	case valid >= invalid:
		return UTF8
	}
	return Windows1252
}

// decode returns one record in UTF-8. If it can't, it returns the bytes as they are, and why.
func (s *source) decode(record []byte) (text, problem string) {
	if s.encoding == ASCII {
		s.encoding = guessEncoding(record)
	}
	switch {
	case s.encoding == ASCII:
	case s.encoding != Windows1252:
		if !utf8.Valid(record) {
			problem = "the row's encoding is not UTF-8, unlike the rest of the file; retype its special characters"
		}
	case utf8.Valid(record):
		if guessEncoding(record) == UTF8 {
			problem = "the row's encoding is UTF-8, but other rows are not; save the whole file as UTF-8"
		}
	case !looksWestern(record):
		problem = "the row's encoding is neither UTF-8 nor Windows-1252; save the file as UTF-8"
	default:
		runes := make([]rune, len(record))
		for i, b := range record {
			runes[i] = charmap.Windows1252.DecodeByte(b)
		}
		return string(runes), ""
	}
	return string(record), problem
}

// looksWestern tells Windows-1252 from Cyrillic, Greek and East Asian code pages, whose words are
// long runs of high bytes.
func looksWestern(record []byte) bool {
	const longestRun = 3
	run := 0
	for _, b := range record {
		if b < utf8.RuneSelf {
			run = 0
		} else if run++; run > longestRun || charmap.Windows1252.DecodeByte(b) == utf8.RuneError {
			return false
		}
	}
	return true
}
