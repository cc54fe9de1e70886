package analysis

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// stemBuckets bounds a language's cache to 131,072 words: about 12 MB when it
// is full of ordinary ones.
const stemBuckets = 1 << 16

// rules are what set a language apart.
type rules struct {
	stemmer   func(*snowballstem.Env) bool
	stopWords string
	// rewritten is how many bytes at the end of a stem may differ from the word.
	// The rest of the stem, and always its first byte, begins the word. It is 0
	// where no such bound is known.
	rewritten int
	// readsAccents is set if the stemmer needs them to know an ending. They are
	// then taken from the stem, and not from the word.
	readsAccents bool
	// letters look accented, but are letters of their own in this alphabet.
	letters string
	// elided are the words that join the next one with an apostrophe.
	elided []string
	// respell turns a word into what the stemmer expects, before its case is folded.
	respell func(string) string
}

// A language is rules and a cache of stems. A process has one of each, so that
// all scopes share the cache.
type language struct {
	rules
	stop map[string]bool

	seed  maphash.Seed
	stems [stemBuckets][2]atomic.Pointer[stem]
}

// A stem is immutable once it is in the cache, so readers need no lock.
type stem struct {
	word, term string
	bare       string // a second term, or "": mostly that of the word typed without accents
	stop       bool
	grouped    bool // bare is a number with its groups
}

func newLanguage(r rules) *language {
	l := &language{rules: r, stop: map[string]bool{}, seed: maphash.MakeSeed()}
	for word := range strings.FieldsSeq(r.stopWords) {
		if r.readsAccents {
			l.stop[l.foldCase(word)] = true
		} else {
			l.stop[foldText(word)] = true
		}
	}
	return l
}

// lookUp stems a word through the cache. The word is folded, unless it has
// accents for the stemmer to read. Writers that race can only
// lose an entry, which costs one more stemming.
func (l *language) lookUp(folded []byte) *stem {
	bucket := &l.stems[maphash.Bytes(l.seed, folded)%stemBuckets]
	newer := bucket[0].Load()
	if newer != nil && newer.word == string(folded) {
		return newer
	}
	if older := bucket[1].Load(); older != nil && older.word == string(folded) {
		return older
	}
	s := l.stem(string(folded))
	bucket[1].Store(newer)
	bucket[0].Store(s)
	return s
}

func (l *language) stem(word string) *stem {
	if !l.readsAccents {
		return &stem{word: word, term: l.withoutEnding(word), stop: l.stop[word]}
	}
	accented := l.withoutElision(l.foldCase(word))
	s := &stem{word: word, term: l.foldAccents(l.withoutEnding(accented)), stop: l.stop[accented]}
	if s.term == "" { // The stemmer left only marks.
		s.term = string(trimFolded(foldCharacters(nil, word)))
	}
	if plain := l.foldAccents(accented); plain != accented && !s.stop {
		if bare := l.foldAccents(l.withoutEnding(plain)); bare != s.term {
			s.bare = bare
		}
	}
	return s
}

func (l *language) withoutEnding(word string) string {
	env := snowballstem.NewEnv(word)
	l.stemmer(env)
	switch term := truncate(env.Current(), maxTermBytes); {
	case term == "" || !utf8.ValidString(term):
		return word
	case strings.HasPrefix(word, term):
		return word[:len(term)] // the cache then holds one string, not two
	default:
		return term
	}
}

func (l *language) withoutElision(word string) string {
	for _, short := range l.elided {
		if rest, ok := strings.CutPrefix(word, short); ok && len(rest) > 1 && rest[0] == '\'' {
			return rest[1:]
		}
	}
	return word
}

// foldCase is foldText, except that it keeps the accents that are part of a letter.
func (l *language) foldCase(word string) string {
	word = norm.NFKC.String(word)
	if l.respell != nil {
		word = l.respell(word)
	}
	var out strings.Builder
	for _, r := range norm.NFC.String(cases.Fold().String(word)) {
		if unicode.In(r, unicode.Latin, unicode.Arabic) && !ignorable(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(characterOf(r).folded)
		}
	}
	return strings.Trim(out.String(), "'")
}

// foldAccents finishes what foldCase began, and cuts the result to a term's size.
func (l *language) foldAccents(word string) string {
	if !isASCII(word) {
		var out strings.Builder
		for _, r := range word {
			if strings.ContainsRune(l.letters, r) {
				out.WriteRune(r)
			} else {
				out.WriteString(characterOf(r).folded)
			}
		}
		word = norm.NFC.String(out.String())
	}
	return truncate(word, maxTermBytes)
}
