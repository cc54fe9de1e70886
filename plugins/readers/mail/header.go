package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/emersion/go-message/mail"
)

const (
	// maxAddresses is the host's limit on an array.
	maxAddresses = 256
	// maxAddress is the longest that can be delivered to.
	maxAddress = 254
	// maxName is for that of a person or a file, and is the host's limit on a field's string.
	maxName = 1024
)

var spaceBrackets = strings.NewReplacer("<", " <", ">", "> ")

// writeHeader sets the title, time and fields, and returns a line that can stand for the message.
func (m *message) writeHeader() (summary string) {
	subject := strings.TrimSpace(m.decodeField(m.root.header.Get("Subject")))
	if subject != "" {
		m.out.SetTitle(subject)
	}
	m.writeDate()
	from, names := m.addresses("From")
	if len(from) > 0 {
		m.out.SetField("from", from[0])
	}
	if len(names) > 0 {
		m.out.SetField("from_name", strings.Join(names, ", "))
	}
	m.writeRecipients("to")
	m.writeRecipients("cc")
	return cmp.Or(subject, strings.Join(slices.Concat(names, from), " "))
}

func (m *message) writeDate() {
	date := m.root.header.Get("Date")
	at := parseDate(date)
	if words := strings.Fields(m.envelope); at == "" && len(words) > 2 {
		at = parseDate(strings.Join(words[2:], " "))
	}
	if at != "" {
		m.out.SetAt(at)
	} else if date != "" {
		m.note("its date %.60q is not understood, so it has no time", date)
	}
}

func (m *message) writeRecipients(field string) {
	addresses, names := m.addresses(field)
	if len(addresses) > maxAddresses {
		m.note("its field %s has more addresses than the limit of %d, and the rest are left out", field, maxAddresses)
	}
	m.writeList(field, addresses)
	m.writeList(field+"_names", names)
}

// writeList takes printable items, which Go quotes as JSON does.
func (m *message) writeList(field string, items []string) {
	var quoted []string
	for _, item := range items[:min(len(items), maxAddresses)] {
		quoted = append(quoted, strconv.Quote(item))
	}
	if quoted != nil {
		m.out.SetFieldJSON(field, "["+strings.Join(quoted, ",")+"]")
	}
}

// addresses returns the distinct ones of a field in lower case, and the names that go with them.
func (m *message) addresses(field string) (addresses, names []string) {
	for _, value := range m.root.header.Values(field) {
		for _, a := range parseAddresses(m.decodeRaw(value)) {
			if address := strings.ToLower(a.Address); len(address) <= maxAddress && isOneWord(address) {
				addresses = appendNew(addresses, address)
			}
			names = appendNew(names, printableName(strings.Trim(m.decodeField(a.Name), `"'`)))
		}
	}
	return addresses, names
}

// appendNew stops one past the limit, which is enough to tell that it was passed.
func appendNew(list []string, item string) []string {
	if item == "" || len(list) > maxAddresses || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// printableName keeps the joiners, which are part of Persian and Indic words.
func printableName(name string) string {
	words := strings.FieldsFunc(cutTo(name, maxName), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r)
	})
	return strings.Join(words, " ")
}

// parseAddresses leaves the encoded words in names to decodeField, which knows more of them.
func parseAddresses(value string) []*mail.Address {
	const word, hidden = "=?", "=\ufdd0"
	list, err := mail.ParseAddressList(strings.ReplaceAll(value, word, hidden))
	if err != nil {
		return salvageAddresses(value)
	}
	for _, a := range list {
		a.Name = strings.ReplaceAll(a.Name, hidden, word)
	}
	return list
}

// salvageAddresses takes each word with an "@" or in angle brackets for an address, and the words
// around it for a name. It knows "ann at example.org", as the archives of mailing lists write.
func salvageAddresses(value string) (list []*mail.Address) {
	if !strings.Contains(value, "@") && strings.Contains(value, ".") {
		value = strings.ReplaceAll(value, " at ", "@")
	}
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == ';' }) {
		var a mail.Address
		var name []string
		for word := range strings.FieldsSeq(spaceBrackets.Replace(item)) {
			bare := strings.Trim(word, `<>()"'`)
			if word[0] == '<' || a.Address == "" && strings.Contains(word, "@") && !strings.Contains(word, "=?") {
				a.Address = bare
			} else if !strings.HasSuffix(word, ":") {
				name = append(name, bare)
			}
		}
		a.Name = strings.Join(name, " ")
		list = append(list, &a)
	}
	return list
}

// decodeField turns raw bytes and the encoded words of RFC 2047 into UTF-8. Unlike
// mime.WordDecoder it joins the words first, since a character may be split between two.
func (m *message) decodeField(value string) string {
	value = m.decodeRaw(value)
	var out strings.Builder
	var pending []byte
	var pendingCharset string
	for {
		before, charset, data, rest := cutEncodedWord(value)
		adjacent := pendingCharset != "" && charset != "" && strings.TrimSpace(before) == ""
		if !adjacent || charset != pendingCharset {
			out.WriteString(m.decode(pending, pendingCharset))
			pending = nil
		}
		if !adjacent {
			out.WriteString(before)
		}
		if charset == "" {
			return out.String()
		}
		pending, pendingCharset, value = append(pending, data...), charset, rest
	}
}

// cutEncodedWord finds the first "=?charset?encoding?data?=". The charset is "" if there is none.
func cutEncodedWord(s string) (before, charset string, data []byte, rest string) {
	for at := 0; ; {
		i := strings.Index(s[at:], "=?")
		if i < 0 {
			return s, "", nil, ""
		}
		at += i + len("=?")
		fields := strings.SplitN(s[at:], "?", 4)
		if len(fields) < 4 || !strings.HasPrefix(fields[3], "=") {
			continue
		}
		// A language may follow the charset.
		charset, _, _ = strings.Cut(strings.ToLower(fields[0]), "*")
		switch strings.ToLower(fields[1]) {
		case "b":
			data = new(base64Salvager).append(nil, []byte(fields[2]))
		case "q":
			data = appendUnescaped(nil, []byte(strings.ReplaceAll(fields[2], "_", " ")), '=')
		default:
			continue
		}
		return s[:at-len("=?")], cmp.Or(charset, "utf-8"), data, fields[3][1:]
	}
}
