package linkfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"ginnel/pkg/domain/link"
)

// These patterns see lower case. A time of day is cut off before a date is matched.
var (
	timeOfDay = regexp.MustCompile(`^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?` +
		`(z|utc|gmt)? ?(?:([+-])(\d\d?)(?::?([0-5]\d))?(?: utc| \(.*\))?)?$`)
	weekday    = regexp.MustCompile(`^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? `)
	yearFirst  = regexp.MustCompile(`^(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?$`)
	yearLast   = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)$`)
	dayMonth   = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|\.)?[ /-]([a-z]{3,9})[.,]?[ /-](\d{4}|\d\d)$`)
	monthDay   = regexp.MustCompile(`^([a-z]{3,9})\.?[ -](\d\d?)(?:st|nd|rd|th)?,?[ -](\d{4})$`)
	serialDate = regexp.MustCompile(`^[3-7]\d{4}([.,]\d+)?$`)

	errNotDate   = errors.New("is not a date that can be read; write it like 2024-01-31T09:30:00Z")
	errAmbiguous = errors.New("is ambiguous: the day or the month may come first; say which with --date-order dmy or --date-order mdy")
)

// dateParser reads the dates of one file.
type dateParser struct {
	order    DateOrder
	location *time.Location
}

// parse returns the zero time for text that means "no date".
func (p dateParser) parse(text string) (time.Time, error) {
	if text == "" || text == "0" || strings.HasPrefix(text, "0000-00-00") || strings.HasPrefix(text, "0001-01-01") {
		return time.Time{}, nil
	}
	t, err := p.parseStandard(text)
	if err != nil {
		if isNo(text) || strings.EqualFold(text, "never") {
			return time.Time{}, nil
		}
		if t, err = p.parseSpelled(plainDate(text)); err != nil {
			return time.Time{}, err
		}
	}
	if t = t.UTC(); t.Year() < 1900 || t.Year() > 9999 {
		return time.Time{}, errNotDate
	}
	return t.Truncate(time.Millisecond), nil
}

// isDateAlone reports whether a valid date has no time of day.
func isDateAlone(text string) bool {
	text = plainDate(text)
	if m := serialDate.FindStringSubmatch(text); m != nil {
		return strings.Trim(m[1], ".,0") == ""
	}
	if _, err := parseDigits(text); err == nil {
		return len(text) == len("20240131")
	}
	return !strings.Contains(text, ":")
}

// endOfDay goes by noon, since a midnight that the clocks skip is read as the evening before.
func (p dateParser) endOfDay(start time.Time) time.Time {
	return link.EndOfDay(start.Add(12 * time.Hour).In(p.location)).UTC()
}

// parseStandard is the fast path, for the forms that shorteners themselves write.
func (p dateParser) parseStandard(text string) (time.Time, error) {
	const afterDate = len(time.DateOnly)
	switch {
	case len(text) < len(time.DateTime) || text[4] != '-':
		return time.Time{}, errNotDate
	case text[afterDate] == ' ':
		return time.ParseInLocation(time.DateTime, text, p.location)
	case text[len(text)-5] == '+':
		return time.Parse("2006-01-02T15:04:05-0700", text)
	}
	return time.Parse(time.RFC3339, text)
}

func plainDate(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
}

func (p dateParser) parseSpelled(text string) (time.Time, error) {
	if serialDate.MatchString(text) {
		// Days as a spreadsheet counts them. Their fraction is too coarse for milliseconds.
		days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		whole, fraction := math.Modf(days)
		return time.Date(1899, 12, 30+int(whole), 0, 0, int(math.Round(fraction*86400)), 0, p.location), err
	}
	if n, err := parseDigits(text); err == nil {
		switch len(text) {
		case 8:
			return p.at(int(n/10000), int(n/100%100), int(n%100), "")
		case 10:
			return time.Unix(n, 0), nil
		case 13:
			return time.UnixMilli(n), nil
		}
	}
	date, clock := cutClock(text)
	year, month, day, err := p.parseDay(date)
	if err != nil {
		return time.Time{}, err
	}
	return p.at(year, month, day, clock)
}

func cutClock(text string) (date, clock string) {
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		return text, ""
	}
	date = strings.TrimRight(text[:colon], "0123456789")
	return strings.TrimRight(strings.TrimSuffix(date, " at "), "t, "), text[len(date):]
}

func (p dateParser) parseDay(text string) (year, month, day int, err error) {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return atoi(m[1]), atoi(m[2]), atoi(m[3]), nil
	}
	// In 24-05-06 the year may come first too, so dashes need a whole year.
	if m := yearLast.FindStringSubmatch(text); m != nil && (m[2] != "-" || len(m[4]) == 4) {
		month, day, err = p.monthAndDay(atoi(m[1]), atoi(m[3]))
		return fullYear(m[4]), month, day, err
	}
	text = weekday.ReplaceAllString(text, "")
	if m := dayMonth.FindStringSubmatch(text); m != nil {
		return fullYear(m[3]), monthNumber(m[2]), atoi(m[1]), nil
	}
	if m := monthDay.FindStringSubmatch(text); m != nil {
		return atoi(m[3]), monthNumber(m[1]), atoi(m[2]), nil
	}
	return 0, 0, 0, errNotDate
}

func (p dateParser) monthAndDay(first, second int) (month, day int, err error) {
	order := orderOf(first, second)
	switch {
	case first == second:
		return first, second, nil
	case order == "" && p.order == "":
		return 0, 0, errAmbiguous
	case order == "":
		order = p.order
	case p.order != "" && order != p.order:
		return 0, 0, fmt.Errorf("doesn't fit the date order %s, which --date-order or the other rows set", p.order)
	}
	if order == DayFirst {
		return second, first, nil
	}
	return first, second, nil
}

func orderOf(first, second int) DateOrder {
	switch {
	case first > 12:
		return DayFirst
	case second > 12:
		return MonthFirst
	}
	return ""
}

// provenOrder returns the order that a valid date proves, if it does.
func provenOrder(text string) DateOrder {
	date, _ := cutClock(plainDate(text))
	m := yearLast.FindStringSubmatch(date)
	if m == nil {
		return ""
	}
	if _, err := (dateParser{location: time.UTC}).parse(date); err != nil {
		return ""
	}
	return orderOf(atoi(m[1]), atoi(m[3]))
}

func fullYear(digits string) int {
	if len(digits) == 2 {
		return 2000 + atoi(digits) // no shortener is older
	}
	return atoi(digits)
}

func monthNumber(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

// at combines a day with a time of day, which may be empty and may name a zone.
func (p dateParser) at(year, month, day int, clock string) (time.Time, error) {
	if t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC); int(t.Month()) != month || t.Day() != day {
		return time.Time{}, errNotDate
	}
	if clock == "" {
		clock = "0:00"
	}
	m := timeOfDay.FindStringSubmatch(clock)
	if m == nil {
		return time.Time{}, errNotDate
	}
	hour, minute, second, millis, half := atoi(m[1]), atoi(m[2]), atoi(m[3]), atoi((m[4] + "000")[:3]), m[5]
	if hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 || atoi(m[8]) > 14 {
		return time.Time{}, errNotDate
	}
	if half != "" {
		hour %= 12
	}
	if half == "p" {
		hour += 12
	}
	zone := p.location
	if m[6] != "" || m[7] != "" {
		offset := atoi(m[8])*3600 + atoi(m[9])*60
		if m[7] == "-" {
			offset = -offset
		}
		zone = time.FixedZone("", offset)
	}
	return time.Date(year, time.Month(month), day, hour, minute, second, millis*1e6, zone), nil
}
