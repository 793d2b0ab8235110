package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-contrib/cors"
	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
)

const anyOrigin = "*"

// allowOrigins lets pages of the listed origins call the APIs. It never allows credentials, so cookies stay at home.
func allowOrigins(listed []string) (gin.HandlerFunc, error) {
	origins := map[string]bool{}
	for _, text := range listed {
		origin, err := parseOrigin(text)
		if err != nil {
			return nil, err
		}
		origins[origin] = true
	}
	allowed := func(origin string) bool { return origins[origin] || origins[anyOrigin] }
	answer := cors.New(cors.Config{
		AllowOriginFunc: allowed, MaxAge: 10 * time.Minute, ExposeHeaders: []string{"ETag", "Retry-After"},
		AllowMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete},
		AllowHeaders: []string{"Authorization", "Content-Type", "If-Match", "X-Api-Key", api.IdempotencyKeyHeader},
	})
	return func(c *gin.Context) {
		path := c.Request.URL.Path
		if len(origins) > 0 && (strings.HasPrefix(path, api.Prefix+"/") || strings.HasPrefix(path, api.ShlinkPrefix+"/") || path == api.YOURLSPath) {
			// The library would give any other origin 403, and programs that aren't browsers may send one too.
			if c.Header("Vary", "Origin"); allowed(c.GetHeader("Origin")) {
				answer(c)
			}
		}
	}, nil
}

// parseOrigin returns an origin as browsers spell it.
func parseOrigin(text string) (string, error) {
	if text == anyOrigin {
		return text, nil
	}
	origin := strings.ToLower(strings.TrimSuffix(text, "/"))
	parsed, err := url.Parse(origin)
	if err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host || strings.Contains(origin, anyOrigin) {
		return "", fmt.Errorf("%q is not a CORS origin, such as https://app.example.com or *", text)
	}
	return strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]), nil
}
