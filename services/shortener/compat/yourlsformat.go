package compat

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/web"
)

// needsStructure is the plain form of an answer that has none.
const needsStructure = "ask for the format json or xml"

// yourlsAnswer has the fields of every action. Each leaves the others out.
type yourlsAnswer struct {
	XMLName    xml.Name        `json:"-" xml:"result"`
	Status     string          `json:"status,omitzero" xml:"status,omitempty"`
	Code       string          `json:"code,omitzero" xml:"code,omitempty"`
	Message    string          `json:"message" xml:"message"`
	StatusCode string          `json:"statusCode" xml:"statusCode"`
	ErrorCode  string          `json:"errorCode,omitzero" xml:"errorCode,omitempty"`
	Keyword    link.Key        `json:"keyword,omitzero" xml:"keyword,omitempty"`
	ShortURL   string          `json:"shorturl,omitzero" xml:"shorturl,omitempty"`
	LongURL    destination.URL `json:"longurl,omitzero" xml:"longurl,omitempty"`
	Title      *string         `json:"title,omitzero" xml:"title"`
	URL        *yourlsURL      `json:"url,omitzero" xml:"url"`
	Link       *yourlsLink     `json:"link,omitzero" xml:"link"`
	Links      numberedLinks   `json:"links,omitzero" xml:"links,omitempty"`
	Stats      *yourlsTotals   `json:"stats,omitzero" xml:"stats"`
	DBStats    *yourlsTotals   `json:"db-stats,omitzero" xml:"db-stats"`
	Version    string          `json:"version,omitzero" xml:"version,omitempty"`

	simple string
}

// IP is always empty here and in yourlsLink: none is stored, and some clients need the field.
type yourlsURL struct {
	Keyword link.Key        `json:"keyword" xml:"keyword"`
	URL     destination.URL `json:"url" xml:"url"`
	Title   string          `json:"title" xml:"title"`
	Date    string          `json:"date" xml:"date"`
	IP      string          `json:"ip" xml:"ip"`
}

type yourlsLink struct {
	ShortURL  string          `json:"shorturl" xml:"shorturl"`
	URL       destination.URL `json:"url" xml:"url"`
	Title     string          `json:"title" xml:"title"`
	Timestamp string          `json:"timestamp" xml:"timestamp"`
	IP        string          `json:"ip" xml:"ip"`
	Clicks    int64           `json:"clicks" xml:"clicks"`
}

func yourlsLinkOf(l api.Link) yourlsLink {
	return yourlsLink{ShortURL: l.ShortURL, URL: l.URL, Title: l.Title, Timestamp: l.CreatedAt.Format(time.DateTime), Clicks: l.Clicks}
}

type yourlsTotals struct {
	Links  int64 `json:"total_links" xml:"total_links"`
	Clicks int64 `json:"total_clicks" xml:"total_clicks"`
}

// numberedLinks is written as link_1, link_2 and so on.
type numberedLinks []yourlsLink

func numbered(i int) string { return "link_" + strconv.Itoa(i+1) }

// MarshalJSONTo writes an object, in order.
func (links numberedLinks) MarshalJSONTo(encoder *jsontext.Encoder) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	for i, l := range links {
		err = cmp.Or(err, encoder.WriteToken(jsontext.String(numbered(i))), json.MarshalEncode(encoder, l))
	}
	return cmp.Or(err, encoder.WriteToken(jsontext.EndObject))
}

// MarshalXML gives each link an element of its own name.
func (links numberedLinks) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	err := encoder.EncodeToken(start)
	for i, l := range links {
		err = cmp.Or(err, encoder.EncodeElement(l, xml.StartElement{Name: xml.Name{Local: numbered(i)}}))
	}
	return cmp.Or(err, encoder.EncodeToken(start.End()))
}

func (a yourlsAnswer) write(g *gin.Context, status int, format string) {
	switch format {
	case "json":
		web.JSON(g, status, a)
	case "", "xml":
		body, err := xml.Marshal(a)
		if err != nil {
			web.Fail(g, err)
			return
		}
		g.Data(status, "application/xml; charset=utf-8", append([]byte(xml.Header), body...))
	default:
		g.Data(status, "text/plain; charset=utf-8", []byte(a.simple))
	}
}
