package analysis

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"searchd/core/internal/testtext"
)

// plainWords is the reference for every fast path. It takes each break from the
// library, folds whole words, and stems each one afresh.
func plainWords(a *Analyser, text string) (words []Word) {
	var position uint32
	for at := 0; at < len(text); {
		from, to, end := runOrWord(text, at)
		if !a.first && text[at] == '.' && startsDotNet(text, at) {
			from, to, end = at, at+len(dotNet), at+len(dotNet)
		} else if !a.first && from < to {
			to = widen(text, from, to)
		}
		at = max(end, to)
		if from == to {
			continue
		}
		position += a.split(text, from, to, func(w Word) {
			spelling := truncate(w.spelling(text), maxWordBytes)
			w.Term = strings.TrimRight(truncate(strings.TrimLeft(foldText(spelling), "'"), maxTermBytes), "'")
			w.Position += position
			unstemmed, varies := "0123456789", false
			if !a.first {
				common := strings.Map(commonForm, w.Term)
				unstemmed, varies, w.Term = "0123456789+#", strings.ContainsFunc(spelling, isVariant), common
				if plain := withoutGroups(w.Term, a.groupMark); plain != "" && w.Kind == Whole {
					words = append(words, Word{plain, w.From, w.To, w.Position, false, Whole, true})
					w.Kind, w.Half = Subword, true
				}
			}
			if a.language == nil || w.Kind == Gram || strings.ContainsAny(w.Term[len(w.Term)-1:], unstemmed) || !a.first && w.Term == dotNet {
				words = append(words, w)
				return
			}
			if !a.language.readsAccents || isASCII(spelling) {
				spelling = w.Term
			}
			s := a.language.stem(spelling)
			if varies && a.language.readsAccents {
				s = new(a.language.stemInCommonForms(spelling))
			}
			w.Term, w.Stop = s.term, s.stop
			words = append(words, w)
			if s.bare != "" {
				w.Term, w.Kind = s.bare, Subword
				words = append(words, w)
			}
		})
	}
	return words
}

// agree checks Words, Vocabulary and Finder against the reference, by both versions of the rules.
func agree(t *testing.T, a *Analyser, texts ...string) {
	t.Helper()
	first := *a
	first.first = true
	agreeByOneVersion(t, &first, texts[:(len(texts)+1)/2])
	agreeByOneVersion(t, a, texts)
}

func agreeByOneVersion(t *testing.T, a *Analyser, texts []string) {
	t.Helper()
	v := a.NewVocabulary(0)
	for _, text := range texts {
		want := plainWords(a, text)
		for i := 1; i < len(want); i++ {
			if want[i].From < want[i-1].From || want[i].Position < want[i-1].Position {
				t.Fatalf("%+q: words out of order: %v", text, want)
			}
		}
		if got := a.Words(nil, text); !slices.Equal(got, want) {
			t.Fatalf("%+q: words %v, want %v", text, got, want)
		}
		occurrences := v.Append(nil, text)
		if !slices.EqualFunc(occurrences, want, func(o Occurrence, w Word) bool {
			return v.Terms()[o.Term] == w.Term && o.Position == w.Position
		}) {
			t.Fatalf("%+q: occurrences %v of %q, want %v", text, occurrences, v.Terms(), want)
		}
		for _, step := range []int{1, 3, 17} {
			sought := []string{"run"}
			for i := len(want) - 1; i >= 0; i -= step {
				if !slices.Contains(sought, want[i].Term) {
					sought = append(sought, want[i].Term)
				}
			}
			findsExactly(t, a, text, want, sought)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(v.Terms()))); len(distinct) != len(v.Terms()) {
		t.Fatalf("a term is repeated in %q", v.Terms())
	}
	for _, term := range v.Terms() {
		if term == "" || len(term) > maxTermBytes || !utf8.ValidString(term) {
			t.Fatalf("bad term %+q", term)
		}
	}
}

func findsExactly(t *testing.T, a *Analyser, text string, words []Word, sought []string) {
	t.Helper()
	var want []Match
	for _, w := range words {
		if i := slices.Index(sought, w.Term); i >= 0 {
			want = append(want, Match{i, w.From, w.To})
		}
	}
	if got := a.NewFinder(sought).Find(nil, text); !slices.Equal(got, want) {
		t.Fatalf("%+q in %+q: matches %v, want %v", sought, text, got, want)
	}
}

// identifiers joins the pieces that subwords, pairs and elisions are made of.
func identifiers(r *rand.Rand) (text string) {
	pieces := strings.Split("max|Retry|HTTP|s|X|_|.|:|3|10|v| | |l'|’|été|É|ité|İ|ı|한|ｶ|ﾞ|เ|ข|้|า|库|ال|ـ|ன்|\u200b|C|+|#|.NET|₂|²|,250|1|\u00a0|\u202f|000|mm|٢|ی|ة|½|x|.00|,5|'s", "|")
	for range r.IntN(16) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func TestFastPathsEqualTheReferenceOnMixedText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, language := range Languages {
		texts := make([]string, 100)
		if language == "english" || language == "none" {
			texts = make([]string, 2000)
		}
		for i := range texts {
			texts[i] = testtext.Mixed(r, r.IntN(40)) + identifiers(r)
		}
		agree(t, analyser(t, language), texts...)
	}
}

func TestFastPathsEqualTheReferenceOnRealText(t *testing.T) {
	for _, name := range []string{"scifact", "xquad-de", "xquad-th", "xquad-zh"} {
		agree(t, analyser(t, "english"), testtext.Corpus(t, name)[:50]...)
	}
}

func TestEveryASCIICharacterBreaksAsTheLibrarySays(t *testing.T) {
	sides := []string{"", "a", "Z", "1", "_", ".", "é", "\u0301", "abcdefg"}
	var texts []string
	for r := range rune(utf8.RuneSelf) {
		for _, before := range sides {
			for _, after := range sides {
				text := before + string(r) + after
				texts = append(texts, text, text+" and then some")
			}
		}
	}
	agree(t, analyser(t, "none"), texts...)
}

// The finder relies on how little of a word the stemmer rewrites.
func TestFinderFindsWordsWithEveryEndingThatTheStemmerRewrites(t *testing.T) {
	a := analyser(t, "english")
	endings := strings.Fields(`'s s sses ied ies eed eedly ed edly ing ingly y e l tional enci anci abli entli
		izer ization ational ation ator alism aliti alli fulness ousli ousness iveness iviti biliti bli ogi
		fulli lessli li alize icate iciti ical ful ness ative ency ancy ably ality ivity bility bly ogy ly`)
	words := strings.Fields("skis skies dying lying tying idly gently ugly early only singly")
	for _, root := range []string{"", "y", "d", "hop", "hopp", "possi", "generat", "troubl", "analy", "capital"} {
		for _, first := range endings {
			words = append(words, root+first)
			for _, second := range []string{"s", "es", "ed", "ing", "ly", "'s"} {
				words = append(words, root+first+second)
			}
		}
	}
	agree(t, a, words...)
}

func FuzzFastPathsEqualTheReference(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(testtext.Mixed(r, 12))
	}
	for _, text := range []string{"a\xe2", "b\xf0 a", ".\xf0a", "\xf5Y ", "\xffrun\x80", strings.Repeat("a'", 300), strings.Repeat("ŉ", 300)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range Languages {
			agree(t, analyser(t, language), text)
		}
	})
}
