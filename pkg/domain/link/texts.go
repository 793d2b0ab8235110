package link

// Texts returns values as plain strings, and nil for none.
func Texts[T ~string](values []T) []string {
	var all []string
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// FromTexts undoes Texts.
func FromTexts[T ~string](texts []string) (all []T) {
	for _, text := range texts {
		all = append(all, T(text))
	}
	return all
}
