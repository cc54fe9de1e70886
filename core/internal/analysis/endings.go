package analysis

import (
	"slices"
	"strings"
)

// A dictionary of stems has no trace of the endings that words lost, so a word
// that stops or errs in its ending looks like no term. These lists of common
// endings only propose words: the stemmer says what their terms are.
var endings = map[string][]string{
	"english": strings.Fields(`s es ed ing ings ly edly ingly er ers ies ied ier y e 's al als ally ation ations ational
		ate ates ated ating ately ator ators ative ion ions ional ive ives ively ivity ity ities ize izes ized izing izer
		ization izations ism isms ment ments ement ements ness nesses iness ful fully fulness ous ously ousness able ably
		ability abilities ible ibly ibility ance ances ancy ence ences ency encies ent ents ently ant ants ic ics ical
		ically icate ication ications ality alize alized alization bing ding ging ming ning ping ring ting bed ded ged
		med ned ped red ted`),
	"danish":     strings.Fields(`e en er et ene erne ens ernes ende ede hed heden heder lig lige`),
	"dutch":      strings.Fields(`e en s end ende ing ingen heid heden lijk lijke baar ig ige`),
	"finnish":    strings.Fields(`n a ssa sta lla lta lle ksi na ssaan issa ista illa ille iden jen mme nne nsa kin kaan`),
	"french":     strings.Fields(`e s es er ez ons ent ait ais aient ant ante ants ement ements ation ations ateur atrice euse eux ique iques isme iste able ite ites ive ives ir issement issent erait erons eront`),
	"german":     strings.Fields(`e en er es em ern s est sten ung ungen heit heiten keit keiten lich liche lichen licher isch ische ischen ig ige igen end ende enden`),
	"hungarian":  strings.Fields(`ok ek ak ban ben nak nek val vel bol rol tol hoz hez nal nel ert okat eket`),
	"italian":    strings.Fields(`a e i o are ere ire ato ata ati ate ando endo iamo ano ono ava avano azione azioni amento amenti mente abile ibile ista ismo ita ivo iva`),
	"norwegian":  strings.Fields(`e en er et ene ens enes ende ede het heten heter lig lige`),
	"portuguese": strings.Fields(`a o as os es ar er ir ado ada ados adas ido ida ando endo amos aram ava acao acoes amento mente idade idades avel ista ismo`),
	"romanian":   strings.Fields(`a e i ul ului ele elor ilor ile are area ate ati este eaza itate`),
	"russian":    strings.Fields(`а я ы и е у ю ом ем ов ев ам ами ями ах ях ой ей ый ий ая ое ые ого его ому ему ыми ими ых их ую ать ить ет ит ют ат ешь ете ла ли ться тся ость ости ение ения`),
	"spanish":    strings.Fields(`a o as os es ar er ir ado ada ados adas ido ida ando iendo amos aron aba aban acion aciones amiento imiento mente idad idades able ible ista ismo`),
	"swedish":    strings.Fields(`a e en er ar or et arna erna orna ens ande ade ast aste het heten heter lig liga`),
	"turkish":    strings.Fields(`lar ler lari leri larin lerin larda lerde lardan lerden dan den nin nun dir dur miz niz`),
}

func endingsOf(language string) []string {
	if language == "porter" {
		language = "english"
	}
	return endings[language]
}

// Fold returns a word that Words found as it is before stemming.
func (a *Analyser) Fold(word string) string {
	if l := a.language; l != nil && l.readsAccents && !isASCII(word) {
		if folded := l.foldAccents(l.withoutElision(l.foldCase(truncate(word, maxWordBytes)))); folded != "" {
			return a.inCommonForms(folded)
		}
	}
	var buf [maxTermBytes]byte
	return string(a.fold(buf[:0], word))
}

func (a *Analyser) inCommonForms(folded string) string {
	if a.first {
		return folded
	}
	return strings.Map(commonForm, folded)
}

// StemsOfCompletions appends the stems of the words that an ending makes of a folded
// start, other than those that begin with it: "run" for "runni".
func (a *Analyser) StemsOfCompletions(stems []string, start string) []string {
	for _, ending := range a.endings {
		// Only the stem's last letter may be doubled before an ending that is not begun.
		for typed := 0; typed < min(len(ending), len(start)-1); typed++ {
			if strings.HasSuffix(start, ending[:typed]) && (typed > 0 || doubled(start)) {
				stems = a.appendStem(stems, start, ending[typed:], start)
			}
		}
	}
	return stems
}

func doubled(word string) bool { return word[len(word)-1] == word[len(word)-2] }

// appendStem appends the stem of start+rest, unless it is there or begins with a
// known start that is not empty.
func (a *Analyser) appendStem(stems []string, start, rest, known string) []string {
	stem := a.stemJoined(start, rest)
	if known != "" && strings.HasPrefix(stem, known) || slices.Contains(stems, stem) {
		return stems
	}
	return append(stems, stem)
}

func (a *Analyser) stemJoined(start, rest string) string {
	var buf [maxTermBytes]byte
	word := truncate(append(append(buf[:0], start...), rest...), maxTermBytes)
	return a.stemOf("", word, Whole).term
}
