package geo

const letters = 26

// letterPairs is "AAABAC…ZZ". Codes are slices of it, so they cost no allocation.
var letterPairs = func() string {
	pairs := make([]byte, 0, 2*letters*letters)
	for first := range byte(letters) {
		for second := range byte(letters) {
			pairs = append(pairs, 'A'+first, 'A'+second)
		}
	}
	return string(pairs)
}()

// ParseCountry reads a header such as CF-IPCountry. It returns two ASCII letters
// in upper case, or "" for anything else and for the codes that proxies use for
// an unknown country (XX, ZZ, and T1 for Tor). It neither allocates nor keeps header.
func ParseCountry(header []byte) string {
	if len(header) != 2 {
		return ""
	}
	const lowerCase = 0x20
	first, second := (header[0]|lowerCase)-'a', (header[1]|lowerCase)-'a'
	if first >= letters || second >= letters {
		return ""
	}
	start := 2 * (int(first)*letters + int(second))
	code := letterPairs[start : start+2]
	if code == "XX" || code == "ZZ" {
		return ""
	}
	return code
}
