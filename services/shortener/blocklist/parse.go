package blocklist

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ginnel/pkg/domain/destination"
)

const (
	// maxHosts bounds one file, at about 100 MB of memory.
	maxHosts = 2_000_000
	// maxLineBytes has room for the longest URL.
	maxLineBytes = 64 << 10
)

// contents is what one file says.
type contents struct {
	hosts map[string]struct{}
	// skipped counts the lines that name no host, and firstSkipped is the number of the first.
	skipped, firstSkipped int
}

func parse(file io.Reader) (contents, error) {
	read := contents{hosts: map[string]struct{}{}}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	number := 1
	for ; lines.Scan(); number++ {
		hosts, understood := hostsIn(lines.Text())
		if !understood {
			if read.skipped++; read.skipped == 1 {
				read.firstSkipped = number
			}
		}
		for _, host := range hosts {
			read.hosts[host] = struct{}{}
		}
		if len(read.hosts) > maxHosts {
			return contents{}, fmt.Errorf("it has over %d hosts", maxHosts)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return contents{}, fmt.Errorf("line %d is over %d bytes", number, maxLineBytes)
	case err == nil && read.skipped > len(read.hosts):
		// A download that failed often leaves a web page.
		return contents{}, fmt.Errorf("most of its lines name no host, the first of them line %d", read.firstSkipped)
	default:
		return read, err
	}
}

// hostsIn reads a line of a plain list, a hosts file or an Adblock list of whole domains.
func hostsIn(line string) (hosts []string, understood bool) {
	line, _, _ = strings.Cut(line, "#")
	words := strings.Fields(line)
	if len(words) == 0 || words[0][0] == '!' || words[0][0] == ';' || strings.HasPrefix(words[0], "[Adblock") {
		return nil, true
	}
	if len(words) == 1 {
		host := canonical(words[0])
		if host == "" {
			return nil, false
		}
		return []string{host}, true
	}
	if _, err := netip.ParseAddr(words[0]); err != nil {
		return nil, false
	}
	understood = true
	for _, name := range words[1:] {
		// Hosts files start with the machine's own names.
		if !strings.Contains(name, ".") || name == "localhost.localdomain" || name == words[0] {
			continue
		}
		if host := canonical(name); host != "" {
			hosts = append(hosts, host)
		} else {
			understood = false
		}
	}
	return hosts, understood
}

// canonical returns a name as destination.URL.Host would, or nothing for what isn't a whole host. A rule
// for one page is not taken to mean its host, which may be shared by millions.
func canonical(name string) string {
	if rule, isAdblock := strings.CutPrefix(name, "||"); isAdblock {
		name = strings.TrimSuffix(rule, "^")
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")
	name = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(name, "/"), "*"), ".")
	if address, err := netip.ParseAddr(name); err == nil && address.Is6() {
		name = "[" + name + "]"
	}
	lastLabel := name[strings.LastIndexByte(name, '.')+1:]
	switch {
	case strings.ContainsAny(name, `/\?@*^$,;="'<>(){}`):
		return ""
	case lastLabel != "" && lastLabel[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-.") == "":
		// Nearly every line is spared the parser. The copy lets the line be freed.
		return strings.Clone(name)
	default:
		return hostOf(destination.URL("http://" + name))
	}
}

// hostOf gives an IPv4 address that is written as IPv6 its usual form.
func hostOf(url destination.URL) string {
	host := url.Host()
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.Unmap().String()
	}
	return host
}
