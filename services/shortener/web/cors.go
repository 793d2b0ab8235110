package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
)

const anyOrigin = "*"

// cors lets pages of the listed origins call the API. It never allows credentials, so cookies stay at home.
func cors(origins []string) (gin.HandlerFunc, error) {
	allowed := map[string]bool{}
	for _, text := range origins {
		origin, err := parseOrigin(text)
		if err != nil {
			return nil, err
		}
		allowed[origin] = true
	}
	return func(c *gin.Context) {
		path := c.Request.URL.Path
		if len(allowed) == 0 || (!strings.HasPrefix(path, api.Prefix+"/") && !strings.HasPrefix(path, api.ShlinkPrefix+"/") && path != api.YOURLSPath) {
			return
		}
		c.Header("Vary", "Origin")
		origin := c.GetHeader("Origin")
		if origin == "" || (!allowed[origin] && !allowed[anyOrigin]) {
			return
		}
		c.Header("Access-Control-Allow-Origin", origin)
		c.Header("Access-Control-Expose-Headers", "ETag, Retry-After")
		if c.Request.Method == http.MethodOptions && c.GetHeader("Access-Control-Request-Method") != "" {
			c.Header("Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE")
			c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type, If-Match, X-Api-Key, "+api.IdempotencyKeyHeader)
			c.Header("Access-Control-Max-Age", "600")
			c.AbortWithStatus(http.StatusNoContent)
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
	switch parsed.Scheme {
	case "http":
		return strings.TrimSuffix(origin, ":80"), nil
	case "https":
		return strings.TrimSuffix(origin, ":443"), nil
	}
	return origin, nil
}
