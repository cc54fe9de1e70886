package analysis

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/snowballstem"
	snowballenglish "github.com/blevesearch/snowballstem/english"
)

// stemBuckets bounds a language's cache to 131,072 words: about 10 MB when it
// is full of ordinary ones.
const stemBuckets = 1 << 16

// A language is a stemmer and its stop words. A process has one of each, so
// that all scopes share the cache.
type language struct {
	stemmer func(*snowballstem.Env) bool
	stop    map[string]bool
	// rewritten is how many bytes at the end of a stem may differ from the word.
	// The rest of the stem, and always its first byte, begins the word.
	rewritten int

	seed  maphash.Seed
	stems [stemBuckets][2]atomic.Pointer[stem]
}

// A stem is immutable once it is in the cache, so readers need no lock.
type stem struct {
	word, term string
	stop       bool
}

var english = sync.OnceValue(func() *language {
	// The English rules remove endings, and the most that one puts in their
	// place is two new letters: "dying" to "die", "-biliti" to "-ble".
	return newLanguage(snowballenglish.Stem, 2, englishStopWords)
})

// Words that are as often names or nouns ("may", "us", "won") are left out.
const englishStopWords = `
	a an the this that these those
	all any both each either few more most neither other own same some such
	i me my myself we our ours ourselves you your yours yourself yourselves
	he him his himself she her hers herself it its itself
	they them their theirs themselves
	what which who whom whose when where why how
	am is are was were be been being have has had having do does did doing
	can could might must shall should will would
	about above after against among at before below between by down during for
	from in into of off on onto out over through to under until up upon with
	and as because but if nor or so than though whether while
	again also here just no not once only then there too very
	i'm it's that's there's what's isn't aren't don't doesn't didn't can't
`

func newLanguage(stemmer func(*snowballstem.Env) bool, rewritten int, stopWords string) *language {
	l := &language{stemmer: stemmer, rewritten: rewritten, stop: map[string]bool{}, seed: maphash.MakeSeed()}
	for word := range strings.FieldsSeq(stopWords) {
		l.stop[word] = true
	}
	return l
}

// lookUp stems a folded word through the cache. Writers that race can only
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
	env := snowballstem.NewEnv(word)
	l.stemmer(env)
	term := env.Current()
	if strings.HasPrefix(word, term) {
		term = word[:len(term)] // the cache then holds one string, not two
	}
	return &stem{word: word, term: term, stop: l.stop[word]}
}
