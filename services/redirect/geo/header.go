package geo

import "strings"

// ParseCountry reads a header such as CF-IPCountry. It returns two ASCII letters
// in upper case, or "" for anything else and for the codes that proxies use for
// an unknown country (XX, ZZ, and T1 for Tor).
func ParseCountry(header []byte) string {
	if len(header) != 2 {
		return ""
	}
	code := strings.ToUpper(string(header))
	if len(code) != 2 || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" || code == "XX" || code == "ZZ" {
		return ""
	}
	return code
}
