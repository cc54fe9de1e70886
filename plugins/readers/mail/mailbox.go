package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

const (
	envelopePrefix = "From "
	// maxMessageID leaves room for a digest within the host's 256 bytes.
	maxMessageID = 230
)

func (r *reader) readMailbox(rest span) {
	seen := seenIDs{}
	for rest.size() > 0 {
		end := r.file.nextMessage(rest)
		m := r.openMessage(span{rest.from, end})
		rest.from = end
		if m.root.header.Len() == 0 && r.file.trimEnd(m.root.body).size() == 0 {
			continue
		}
		if id, isNew := seen.assign(messageID(m.root.header.Get("Message-Id")), m.digest()); isNew {
			m.write(id)
		} else {
			r.notes.add(id, "it is in the mailbox more than once, and is indexed once")
		}
	}
}

// nextMessage returns where the second message of s starts, or s.to.
func (f *file) nextMessage(s span) int64 {
	for {
		if s.from = f.nextLine(s, envelopePrefix); s.size() == 0 || f.startsMessage(s) {
			return s.from
		}
	}
}

// startsMessage tells an envelope line from a sentence that starts with "From ", which not
// every program quotes.
func (f *file) startsMessage(s span) bool {
	if string(f.bytes(s.first(int64(len(envelopePrefix))))) != envelopePrefix {
		return false
	}
	words := strings.Fields(f.line(s))[1:]
	next := fieldName(f.line(f.afterLine(s)))
	if len(words) <= 1 {
		return next != "" && (len(words) == 0 || words[0] == "-" || strings.Contains(words[0], "@") || words[0] == "MAILER-DAEMON")
	}
	date := strings.Join(words[1:], " ")
	return isEnvelopeDate(words[1:]) || isMailField(next) && strings.Contains(date, ":") && parseDate(date) != ""
}

// isEnvelopeDate recognises "Mon Mar 2 10:00:00 2026", with or without a zone.
func isEnvelopeDate(words []string) bool {
	return (len(words) == 5 || len(words) == 6) && len(words[0]) == 3 && monthOf(words[1]) != 0 &&
		strings.Contains(words[3], ":") && parseDate(strings.Join(words, " ")) != ""
}

// messageID returns "" for a field that cannot name a source.
func messageID(field string) string {
	if _, rest, ok := strings.Cut(field, "<"); ok {
		field, _, _ = strings.Cut(rest, ">")
	}
	if field = strings.TrimSpace(field); len(field) > maxMessageID || !isOneWord(field) {
		return ""
	}
	return field
}

func isOneWord(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

// digest leaves out what changes while a message lies in a mailbox: the fields for flags and
// labels, and the blank lines before the next one.
func (m *message) digest() uint64 {
	hash := xxhash.New()
	for _, name := range [...]string{"From", "To", "Cc", "Date", "Subject", "Content-Type", "Content-Disposition"} {
		_, _ = hash.WriteString(m.root.header.Get(name) + "\n")
	}
	for rest := m.file.trimEnd(m.root.body); rest.size() > 0; {
		n, _ := hash.Write(m.file.ahead(rest, 1))
		rest.from += int64(max(n, 1))
	}
	return hash.Sum64()
}

// seenIDs maps the hash of each id that is taken to the digest of its message.
type seenIDs map[uint64]uint64

// assign returns a message's id, and false if the same message has had it already.
func (seen seenIDs) assign(id string, digest uint64) (string, bool) {
	if id == "" {
		id = fmt.Sprintf("%016x", digest)
	}
	for {
		key := xxhash.Sum64String(id)
		holder, taken := seen[key]
		if !taken {
			seen[key] = digest
		}
		if !taken || holder == digest {
			return id, !taken
		}
		if id = fmt.Sprintf("%s~%016x", id, digest); len(id) > maxMessageID+len("~0123456789abcdef") {
			id = fmt.Sprintf("%016x", xxhash.Sum64String(id))
		}
	}
}
