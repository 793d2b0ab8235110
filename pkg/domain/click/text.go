package click

import "strings"

func validText(raw []byte) string { return strings.ToValidUTF8(string(raw), "") }
