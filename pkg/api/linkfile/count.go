package linkfile

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	groupedCount  = regexp.MustCompile(`^([1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’]\d{3})+))(?:[.,]00?)?$`)
	zeroFraction  = regexp.MustCompile(`^(\d+)[.,]0+$`)
	exponentCount = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+?(\d\d?)$`)

	errNotCount = errors.New("is not a whole number from 0 up")
)

// parseCount reads a whole number as people and spreadsheets write it. A count has no fraction, so
// both 1,204 and 1.204 are over a thousand.
func parseCount(text string, decimalComma bool) (int64, error) {
	if text == "" {
		return 0, nil
	}
	if n, err := parseDigits(text); err == nil {
		return n, nil
	}
	text = norm.NFKC.String(text)
	if m := groupedCount.FindStringSubmatch(text); m != nil {
		if !decimalComma && strings.Count(text, ".") == 1 && strings.HasSuffix(text, ".000") {
			return 0, errors.New("may be units or thousands; write it without the point")
		}
		return parseDigits(fold(m[1]))
	}
	if m := zeroFraction.FindStringSubmatch(text); m != nil {
		return parseDigits(m[1])
	}
	if m := exponentCount.FindStringSubmatch(text); m != nil {
		fraction := m[2]
		exponent, _ := strconv.Atoi(m[3]) // The pattern has checked it.
		if len(fraction) < exponent {
			return 0, errors.New("was rounded by a spreadsheet; format the column as whole numbers")
		}
		if strings.Trim(fraction[exponent:], "0") != "" {
			return 0, errNotCount
		}
		return parseDigits(m[1] + fraction[:exponent])
	}
	return parseDigits(text)
}

func parseDigits(text string) (int64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n > math.MaxInt64 {
		return 0, errNotCount
	}
	return int64(n), nil
}
