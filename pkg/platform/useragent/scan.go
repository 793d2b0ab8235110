package useragent

import (
	"strings"
	"sync"
)

// Every rule is a list of words to look for. One automaton (Aho-Corasick) finds them all in a single pass, at the
// same cost for each byte, so no agent is slow and none needs a cache.

const (
	letters = "abcdefghijklmnopqrstuvwxyz"
	// alphabet is what words are written in. '?' is any character that it lacks, and '^' and '$' are the agent's ends.
	alphabet = "?^$" + letters + "0123456789_ ./;:,()[-"
	symbols  = 64
)

// findings are the rules whose words an agent has.
type findings struct {
	marks mark
	// names has a bit for each of browserRules, and then for each of systemRules.
	names uint64
}

type state uint16

type automaton struct {
	symbolOf [256]uint8
	next     [][symbols]state
	found    []findings
}

var rules = sync.OnceValue(func() *automaton {
	a := &automaton{next: make([][symbols]state, 1), found: make([]findings, 1)}
	for symbol := strings.IndexByte(alphabet, 'a'); symbol < len(alphabet); symbol++ {
		a.symbolOf[alphabet[symbol]] = uint8(symbol)
		a.symbolOf[strings.ToUpper(alphabet)[symbol]] = uint8(symbol)
	}
	for mark, words := range markWords() {
		a.add(findings{marks: mark}, words)
	}
	for i, rule := range browserRules {
		a.add(findings{names: 1 << i}, rule.words)
	}
	for i, rule := range systemRules {
		a.add(findings{names: 1 << (len(browserRules) + i)}, rule.words)
	}
	a.link()
	return a
})

func (a *automaton) add(meaning findings, words []string) {
	for _, word := range words {
		var at state
		for _, character := range word {
			symbol := strings.IndexRune(alphabet, character)
			if a.next[at][symbol] == 0 {
				a.next[at][symbol] = state(len(a.next))
				a.next, a.found = append(a.next, [symbols]state{}), append(a.found, findings{})
			}
			at = a.next[at][symbol]
		}
		a.found[at] = a.found[at].with(meaning)
	}
}

// link makes each state go on, where its word doesn't, as the longest other word that its text ends in.
func (a *automaton) link() {
	suffix := make([]state, len(a.next))
	for queue := []state{0}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if a.found[at].marks&lookalike != 0 {
			suffix[at] = 0
		}
		a.found[at] = a.found[at].with(a.found[suffix[at]])
		for symbol, child := range a.next[at] {
			if child == 0 {
				a.next[at][symbol] = a.next[suffix[at]][symbol]
				continue
			}
			if queue = append(queue, child); at != 0 {
				suffix[child] = a.next[suffix[at]][symbol]
			}
		}
	}
}

func (f findings) with(other findings) findings {
	return findings{marks: f.marks | other.marks, names: f.names | other.names}
}

func (a *automaton) read(at state, text string) (state, findings) {
	var all findings
	for i := range len(text) {
		at = a.next[at][a.symbolOf[text[i]]]
		all = all.with(a.found[at])
	}
	return at, all
}

// reading is what was found in an agent, and in two parts of it.
type reading struct {
	findings
	// details are the marks inside the first parentheses, and rest those after them.
	details, rest mark
}

func scan(agent string) reading {
	a := rules()
	agent = strings.TrimSpace(agent[:min(len(agent), maxAgentBytes)])
	open := pastFirst(agent, '(')
	end := open + pastFirst(agent[open:], ')')
	at, product := a.read(a.next[0][strings.IndexByte(alphabet, '^')], agent[:open])
	at, details := a.read(at, agent[open:end])
	at, rest := a.read(at, agent[end:])
	last := a.found[a.next[at][strings.IndexByte(alphabet, '$')]]
	return reading{findings: product.with(details).with(rest).with(last), details: details.marks, rest: rest.marks}
}

func pastFirst(text string, character byte) int {
	if i := strings.IndexByte(text, character); i >= 0 {
		return i + 1
	}
	return len(text)
}

func (f findings) has(marks mark) bool { return f.marks&marks != 0 }

// joined returns every word that is made of one start and one end.
func joined(starts, ends []string) (words []string) {
	for _, start := range starts {
		for _, end := range ends {
			words = append(words, start+end)
		}
	}
	return words
}

// anyBut lists the characters of the alphabet that are not among the given ones.
func anyBut(excluded string) (characters []string) {
	for _, character := range alphabet {
		if !strings.ContainsRune(excluded, character) {
			characters = append(characters, string(character))
		}
	}
	return characters
}
