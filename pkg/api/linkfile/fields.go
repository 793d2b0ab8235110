package linkfile

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Field is what a column means.
type Field string

// The fields. Those from FieldStartsAt on aren't imported: they tell which rows were not open links.
const (
	FieldIgnored     Field = "ignored"
	FieldDestination Field = "destination"
	FieldCode        Field = "code"
	FieldShortURL    Field = "short_url"
	FieldSecondURL   Field = "second_short_url"
	FieldDomain      Field = "domain"
	FieldTitle       Field = "title"
	FieldTags        Field = "tags"
	FieldCreatedAt   Field = "created_at"
	FieldExpiresAt   Field = "expires_at"
	FieldClicks      Field = "clicks"
	FieldStartsAt    Field = "starts_at"
	FieldStatus      Field = "status"
	FieldPassword    Field = "password"
	FieldClickLimit  Field = "click_limit"
	FieldClosed      Field = "closed"
	FieldEnabled     Field = "enabled"
)

// meaning is a column's field. Of several columns with one field, the lowest rank is used.
type meaning struct {
	field Field
	rank  int
}

// vocabulary maps folded column names to their meanings.
type vocabulary map[string]meaning

func newVocabulary() vocabulary {
	v := vocabulary{}
	for field, names := range map[Field]string{
		FieldDestination: "longurl destinationurl destination originalurl targeturl longlink target url",
		FieldCode:        "shortcode keyword slashtag alias key slug address path code backhalf source",
		FieldShortURL:    "shorturl shortlink bitlink link",
		FieldSecondURL:   "customlink custombitlink customlinks custombitlinks",
		FieldDomain:      "domain domainfullname",
		FieldTitle:       "title description",
		FieldTags:        "tags tag",
		FieldCreatedAt:   "createdat datecreated created timestamp creationdate createddate createdon date",
		FieldExpiresAt: "expiresat expireat expirein expires expiry expirydate expiration expirationdate " +
			"expirationat expireson validuntil metavaliduntil",
		FieldClicks: "clicks visits hits engagements totalclicks visitcount visitscount clickcount " +
			"totalengagements visitssummarytotal",
		FieldStartsAt:   "validsince metavalidsince notbefore startsat",
		FieldStatus:     "status",
		FieldPassword:   "password haspassword passwordprotected protected isprotected secretkey",
		FieldClickLimit: "maxvisits metamaxvisits maxclicks clicklimit clickslimit",
		FieldClosed: "banned isbanned blocked deleted isdeleted deletedat disabled isdisabled disabledat " +
			"suspended private isprivate takedownactive",
		FieldEnabled: "enabled isenabled active isactive",
	} {
		for rank, name := range strings.Fields(names) {
			v[name] = meaning{field, rank}
		}
	}
	return v
}

func (v vocabulary) lookUp(name string) meaning {
	if m, ok := v[strings.TrimSuffix(fold(name), "utc")]; ok {
		return m
	}
	return meaning{field: FieldIgnored}
}

// fold keeps only the letters and digits of a name or keyword, in lower case and normal width.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

// guards reports whether every column of this field counts, since any one may close a link.
func (f Field) guards() bool {
	return f == FieldPassword || f == FieldClickLimit || f == FieldClosed || f == FieldEnabled || f == FieldStatus
}

// isNull reports whether a value is empty, or a database dump's word for that.
func isNull(value string) bool {
	return value == "" || value == "NULL" || value == `\N`
}

func isNo(value string) bool {
	switch fold(value) {
	case "false", "no", "n", "f", "0", "off", "none", "null", "00000000000000":
		return true
	}
	return value == "-"
}

func isYes(value string) bool {
	switch fold(value) {
	case "true", "yes", "y", "t", "1", "on":
		return true
	}
	return false
}

// isOpenStatus knows the statuses of links that still redirect. Archiving only hides a link from lists.
func isOpenStatus(status string) bool {
	switch fold(status) {
	case "", "active", "enabled", "live", "open", "ok", "public", "published", "archived", "hidden",
		"200", "301", "302", "307", "308":
		return true
	}
	return isYes(status)
}

// whyClosed says why a value in a guarding column means that the link was not open to everyone.
// A value that it doesn't know closes the link.
func whyClosed(column Column, value string) string {
	const leftOut = ", so it is not imported as an open link"
	switch {
	case column.Field == FieldEnabled && !isYes(value), column.Field == FieldClosed && !isNo(value),
		column.Field == FieldStatus && !isOpenStatus(value):
		return "the link's " + quoted(column.Name) + " is " + quoted(value) + leftOut
	case column.Field == FieldPassword && !isNo(value):
		return "the link was protected by a password" + leftOut
	case column.Field == FieldClickLimit && !isNo(value):
		return "the link had a click limit of " + quoted(value) + leftOut
	}
	return ""
}
