package userdata

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// dialect is what differs between the scripts of Linux and Windows.
type dialect struct{ escape byte }

var (
	shell      = dialect{escape: '\\'}
	powerShell = dialect{escape: '`'}
)

// kubeletMaxPods is the kubelet's own default, which holds when bootstrap.sh is told to set none.
const kubeletMaxPods = 110

// unknown stands for a value that only the running node could compute. No setting accepts it.
const unknown = "?"

var (
	hereDocument = regexp.MustCompile(`<<-?\s*['"]?(\w+)['"]?`)
	assignment   = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	// A PowerShell assignment, such as [string]$Name = 'value'.
	typedAssignment = regexp.MustCompile(`(?m)^\s*(?:\[\w+\])?\$(\w+)\s*=\s*`)
)

// readScript follows a script as far as plain assignments and commands go.
func (r *reader) readScript(text string, d dialect) {
	if d == powerShell {
		text = typedAssignment.ReplaceAllString(strings.NewReplacer("<powershell>", "\n", "</powershell>", "\n").Replace(text), "$1=")
	}
	s := &scanner{reader: r, dialect: d, text: text}
	for s.at < len(text) && r.budget > 0 {
		start := s.at
		r.run(s.command())
		if match := hereDocument.FindStringSubmatch(text[start:s.at]); match != nil && !strings.HasPrefix(strings.TrimSpace(text[start:]), "#") {
			r.read([]byte(s.expand(s.linesUntil(match[1]))))
		}
	}
}

// run takes one command.
func (r *reader) run(words []string) {
	if len(words) > 0 && slices.Contains([]string{"export", "readonly", "local"}, words[0]) {
		words = words[1:]
	}
	for len(words) > 0 && assignment.MatchString(words[0]) {
		name, value, _ := strings.Cut(words[0], "=")
		r.variables[name], words = value, words[1:]
	}
	// kOps packs its configuration as: echo "..." | base64 -d | gzip -d
	if len(words) == 2 && words[0] == "echo" && strings.HasPrefix(words[1], "H4sI") {
		r.read(decodeBase64(words[1]))
	}
	for len(words) > 0 && (slices.Contains([]string{"sudo", "bash", "sh", "exec", "then", "else"}, path.Base(words[0])) || strings.HasPrefix(words[0], "-")) {
		words = words[1:]
	}
	switch {
	case len(words) == 0:
	case strings.HasSuffix(words[0], "/eks/bootstrap.sh"):
		r.Family = "al2"
		r.bootstrap(words[1:])
	case r.Family == "windows" && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, "-EKSClusterName") }):
		r.bootstrap(words[1:])
	}
}

// bootstrap takes the arguments of bootstrap.sh or of its Windows twin. Every option of theirs has a value.
func (r *reader) bootstrap(arguments []string) {
	named := r.Family == "windows"
	for i := 0; i < len(arguments); i++ {
		option := strings.ToLower(arguments[i])
		if !strings.HasPrefix(option, "-") {
			if strings.ContainsAny(option, "<>") && !strings.HasPrefix(option, "<") {
				return // the rest redirects output
			}
			if !named {
				r.setClusterName(arguments[i])
			}
			named = true
			continue
		}
		if i++; i == len(arguments) {
			return
		}
		switch value := arguments[i]; option {
		case "-eksclustername":
			r.setClusterName(value)
		case "--apiserver-endpoint", "-apiserverendpoint":
			r.setEndpoint(value)
		case "--b64-cluster-ca", "-base64clusterca":
			r.setAuthority(decodeBase64(value))
		case "--use-max-pods":
			if value == "false" && r.MaxPods == 0 {
				r.MaxPods = kubeletMaxPods
			}
		case "--kubelet-extra-args", "-kubeletextraargs":
			r.addKubeletFlags(value)
		}
	}
}

// scanner splits a script into commands and words.
type scanner struct {
	*reader
	dialect
	text string
	at   int
}

// command reads up to the end of a line, or to an operator.
func (s *scanner) command() []string {
	var words []string
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case strings.IndexByte("\n;|&", c) >= 0:
			s.at++
			return words
		case c == ' ' || c == '\t':
			s.at++
		case c == s.escape && strings.HasPrefix(s.text[s.at+1:], "\n"):
			s.at += 2
		case c == '#':
			s.until("\n")
			return words
		default:
			words = append(words, s.word())
		}
	}
	return words
}

func (s *scanner) word() string {
	var word strings.Builder
	quoted := false
	for s.at < len(s.text) {
		c := s.text[s.at]
		if !quoted && strings.IndexByte(" \t\n;|&", c) >= 0 {
			break
		}
		s.at++
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\'' && !quoted:
			word.WriteString(s.until("'"))
		case c == s.escape && s.at < len(s.text):
			if s.text[s.at] != '\n' {
				word.WriteByte(s.text[s.at])
			}
			s.at++
		case c == '`':
			s.until("`")
			word.WriteString(unknown)
		case c == '$':
			word.WriteString(s.substitution())
		default:
			word.WriteByte(c)
		}
	}
	return word.String()
}

// substitution reads what follows a dollar sign.
func (s *scanner) substitution() string {
	rest := s.text[s.at:]
	switch {
	case strings.HasPrefix(rest, "{"):
		s.at++
		return s.lookUp(s.until("}"))
	case strings.HasPrefix(rest, "("):
		for depth := 0; s.at < len(s.text); {
			switch s.at++; s.text[s.at-1] {
			case '(':
				depth++
			case ')':
				if depth--; depth == 0 {
					return unknown
				}
			}
		}
		return unknown
	}
	name := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))]
	s.at += len(name)
	return s.lookUp(name)
}

// lookUp charges for each value, so that variables which double one another cannot exhaust memory.
func (s *scanner) lookUp(name string) string {
	value, ok := s.variables[name]
	if s.budget -= len(value); !ok || s.budget < 0 {
		return unknown
	}
	return value
}

// expand fills in the variables of a here-document. A bare question mark would not be valid YAML.
func (s *scanner) expand(text string) string {
	return os.Expand(text, func(name string) string {
		return strings.ReplaceAll(s.lookUp(name), unknown, "$"+unknown)
	})
}

// until reads past the next end, and gives what came before it.
func (s *scanner) until(end string) string {
	before, after, _ := strings.Cut(s.text[s.at:], end)
	s.at = len(s.text) - len(after)
	return before
}

func (s *scanner) linesUntil(marker string) string {
	if s.text[s.at-1] != '\n' {
		s.until("\n")
	}
	start := s.at
	for s.at < len(s.text) {
		if end := s.at; strings.TrimSpace(s.until("\n")) == marker {
			return s.text[start:end]
		}
	}
	return s.text[start:]
}
