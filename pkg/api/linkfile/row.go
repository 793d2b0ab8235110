package linkfile

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var (
	// spreadsheetDamage matches what a spreadsheet makes of codes such as 12e4, 1-2 and -x.
	spreadsheetDamage = regexp.MustCompile(`^(\d([.,]\d+)?E[+-]\d\d+|#[A-Z/0]+[?!]|#N/A|#{3,}|\d\d?/\d\d?/\d{4}|` +
		`\d\d?-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(-\d\d)?)$`)
	urlStart = regexp.MustCompile(`^(?i:[a-z][a-z0-9+.-]*://|mailto:|tel:|[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}(:\d+)?([/?#]|$))`)
)

// draft is a record whose values are still text. One from Ginnel's own export is finished already.
type draft struct {
	Record
	destination, code, shortURL, secondURL, domain, title string
	createdAt, expiresAt, startsAt, clicks                string
	tags                                                  []string
}

func (d *draft) fail(problem string) {
	if d.Problem == "" {
		d.Problem = problem
	}
}

func (d *draft) set(column Column, value string) {
	value = strings.TrimSpace(value)
	if value == "" || isNull(value) && column.Field != FieldCode {
		return
	}
	switch column.Field {
	case FieldDestination:
		d.destination = value
	case FieldCode:
		d.code = value
	case FieldShortURL:
		d.shortURL = value
	case FieldSecondURL:
		d.secondURL = value
	case FieldDomain:
		d.domain = value
	case FieldTitle:
		d.title = value
	case FieldTags:
		d.tags = strings.FieldsFunc(value, func(r rune) bool { return r == '|' || r == ',' })
	case FieldCreatedAt:
		d.createdAt = value
	case FieldExpiresAt:
		d.expiresAt = value
	case FieldStartsAt:
		d.startsAt = value
	case FieldClicks:
		d.clicks = value
	default:
		d.fail(whyClosed(column, value))
	}
}

// rowParser turns drafts into rows.
type rowParser struct {
	dates        dateParser
	now          time.Time
	decimalComma bool
}

func (p *rowParser) parse(d *draft) (*Row, error) {
	if d.destination == "" {
		return nil, errors.New("the row has no destination")
	}
	for _, value := range [...]string{d.destination, d.code, d.shortURL, d.secondURL} {
		if strings.Contains(value, string(utf8.RuneError)) {
			return nil, fmt.Errorf("%s has a character that was lost in a change of encoding", quoted(value))
		}
	}
	row := &Row{Destination: d.destination, Host: hostOf(d.domain), Title: cleanText(d.title)}
	for _, tag := range d.tags {
		if tag = cleanText(tag); tag != "" {
			row.Tags = append(row.Tags, tag)
		}
	}
	var err error
	if row.Codes, err = d.codes(row.Host); err != nil {
		return nil, err
	}
	if row.Clicks, err = parseCount(d.clicks, p.decimalComma); err != nil {
		return nil, fmt.Errorf("the click count %s %w", quoted(d.clicks), err)
	}
	if row.CreatedAt, err = p.dates.parse(d.createdAt); err != nil {
		return nil, fmt.Errorf("the creation date %s %w", quoted(d.createdAt), err)
	}
	if row.ExpiresAt, err = p.dates.parse(d.expiresAt); err != nil {
		return nil, fmt.Errorf("the expiry date %s %w", quoted(d.expiresAt), err)
	}
	if !row.ExpiresAt.IsZero() && isDateAlone(d.expiresAt) {
		row.LastDay, row.ExpiresAt = row.ExpiresAt, p.dates.endOfDay(row.ExpiresAt)
	}
	if start, err := p.dates.parse(d.startsAt); err != nil {
		return nil, fmt.Errorf("the start date %s %w", quoted(d.startsAt), err)
	} else if start.After(p.now) {
		return nil, fmt.Errorf("the link doesn't open until %s, so it is not imported as an open link", quoted(d.startsAt))
	}
	return row, nil
}

// cleanText undoes what the saving system did to a title or tag: its line ends and split accents.
func cleanText(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return norm.NFC.String(strings.TrimSpace(text))
}

func (d *draft) codes(host string) ([]Code, error) {
	first, err := d.firstCode(host)
	if err != nil {
		return nil, err
	}
	second, err := parseShortURL(d.secondURL, host)
	if err != nil {
		return nil, err
	}
	var codes []Code
	for _, code := range [...]Code{first, second} {
		if code.Key != "" && !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes, nil
}

// firstCode reconciles the code column with the short URL, which may have a base path before the code.
func (d *draft) firstCode(host string) (Code, error) {
	short, err := parseShortURL(d.shortURL, host)
	if err != nil || d.code == "" {
		return short, err
	}
	code := Code{Host: short.Host, Key: decodeKey(d.code)}
	if strings.Contains(d.code, "://") {
		if code, err = parseShortURL(d.code, host); err != nil {
			return Code{}, err
		}
	}
	switch {
	case code.Key == "":
		err = fmt.Errorf("the code %s is the domain's root, not a link", quoted(d.code))
	case short.Key == "" && spreadsheetDamage.MatchString(d.code):
		err = fmt.Errorf("the code %s looks like a spreadsheet's number, date or error; "+
			"restore it, or give the whole short URL if it is right", quoted(d.code))
	case short.Key != "" && short.Key != code.Key && !strings.HasSuffix(short.Key, "/"+code.Key):
		err = fmt.Errorf("the code %s doesn't match the short URL %s", quoted(d.code), quoted(d.shortURL))
	}
	return code, err
}

// parseShortURL splits a short URL, whose scheme is optional. A bare word is a code on the given host.
func parseShortURL(text, host string) (Code, error) {
	if text == "" {
		return Code{Host: host}, nil
	}
	rest, hadScheme := cutScheme(text)
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		rest = rest[:i]
	}
	name, path, _ := strings.Cut(rest, "/")
	if hadScheme || name == "localhost" || strings.ContainsAny(name, ".:") {
		host = strings.ToLower(name)
	} else {
		path = rest
	}
	code := Code{Host: host, Key: decodeKey(path)}
	if code.Key == "" {
		return Code{}, fmt.Errorf("the short URL %s has no code", quoted(text))
	}
	return code, nil
}

func cutScheme(text string) (rest string, found bool) {
	if before, after, ok := strings.Cut(text, "//"); ok && (before == "" || strings.HasSuffix(before, ":")) {
		return after, true
	}
	return text, false
}

func hostOf(domain string) string {
	if domain == "DEFAULT" { // Shlink's word for its default domain
		return ""
	}
	rest, _ := cutScheme(domain)
	host, _, _ := strings.Cut(rest, "/")
	return strings.ToLower(host)
}

// decodeKey leaves a key with broken escapes as it is, for the alias rule to refuse.
func decodeKey(path string) string {
	path = strings.Trim(path, "/")
	if key, err := url.PathUnescape(path); err == nil && utf8.ValidString(key) {
		return key
	}
	return path
}

func looksLikeURL(text string) bool {
	return strings.HasPrefix(text, "https://") || urlStart.MatchString(text)
}
