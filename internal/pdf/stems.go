package pdf

import (
	"strings"
	"sync"
)

// ligatureSpellings are the ligatures that text fonts have. The last three are Calibri's.
var ligatureSpellings = [...]string{"fi", "ff", "fl", "ffi", "ffl", "ti", "tt", "ft"}

// ligatureStems has, for each of them, pieces of English words, with "*" for the ligature and
// "_" for a word's edge.
var ligatureStems = [len(ligatureSpellings)]string{
	`_*rst _*nd _*ne _*nal _*nan _*nis _*nit _*nger _*le _*ll _*lm _*lt _*ling _*eld *eld _*erc _*ery _*g _*x _*ve _*ft _*re _*rm _*ring
	_*sh _*sc _*st _*t _*b _*ct _*d _*n_ _*rs_ _*r_ _*ss _*anc _*zz de*n de*c de*an de*b con*g con*r con*d con*n con*s con*t pro*l pro*t
	pro*c bene* i*c i*ed i*es i*er i*ab re*n re*l re*t in*n in*l un*n un*t un*l pre*x post*x is*ed is*es sel*sh l*sh r*sh d*sh out*t
	d*re l*re n*re l*ll r*ll d*ll am*re ma*a sur*n`,
	`_o*_ _o*er _o*en _o*s _o*l co*ee co*er to*ee e*ec _e*or _e*er _e*us di*er di*us di*ra di*_ di*s_ _a*ec _a*or _a*ai _a*ro
	su*er su*o su*r su*us bu*er bu*_ bu*et bu*alo sta*_ sta*s_ sta*ed stu*_ stu*ed sti*_ sti*en sti*n sti*er cli* tari* sheri* plainti*
	blu* flu* pu*_ pu*ed pu*s_ cu*_ cu*s_ gru* sni* sca*o gira* cha*_ chau* je* dandru* sa*ron ru*_ to*_ yo*_ ko*_ eo*_ do*_ sco*_ ga*e`,
	`_*ow *ow_ *ows_ _*oo _*oa _*oc _*op _*or _*ou _*os _*ot _*at _*ag _*am _*an _*ap _*ar _*as _*av _*aw _*ax _*ak _*ai _*ex _*ee _*ed
	_*es _*ew _*ec _*ea _*ig _*ip _*ic _*ie _*in _*ir _*u _*y r*y re*ec re*ex re*u in*u in*a in*ec in*ex in*ic con*ic con*u con*a
	de*at de*ec ie*y ri*e sti*e sti*in tri*e lea*et camou* r*u r*ow n*ow k*ow w*ake *ame_ ay*y on*y`,
	`_o*c _e*c e*cien e*cac e*g di*c di*d su*c su*x tra*c _a*n _a*l _a*r _a*x _a*d co*n mu*n pu*n para*n gra*t ru*an
	sta*ng stu*ng sni*ng blu*ng di*ng che*eld`,
	`_o*in _o*oa ba*e ba*in wa*e ra*e shu*e shu*in mu*e ru*e tru*e scu*e sni*e du*e _a*u _a*ic sou* sti*y`,
	`*on_ *ons_ *onal a*on c*on *ve_ *ves_ *vely *vit a*ng c*ng s*ng r*ng n*ng i*ng e*ng u*ng _*me _*tl _*ny _*ck _*ssu _*p_ _*ps_
	*cal *cs_ s*c_ a*c_ e*c_ i*es_ r*es_ n*al r*al i*al a*en n*l_ s*ll mul* r*cl r*cu r*ci n*nu n*re en*t an*t n*f s*m s*t s*g *ous u*l`,
	`be*er le*er ma*er la*er pa*ern bu*er bu*on bo*om bo*le li*le se*le ba*le ba*er ca*le ke*le co*on _a*en _a*ac _a*em _a*r _a*it
	wri*en mi*ed mi*ee pre*y se*ing ge*ing pu*ing cu*ing si*ing h*p`,
	`_a*er so*w so*_ le*_ o*en_ shi* dra* cra* gi*_ gi*s_ li*_ li*ed swi* the*_ lo*_ sha*_ fi*y fi*h fi*een`,
}

// stemSpellings has the index in ligatureSpellings for each stem, with spaces for its edges.
var stemSpellings = sync.OnceValue(func() map[string]int {
	spellings := map[string]int{}
	for i, stems := range ligatureStems {
		for stem := range strings.FieldsSeq(stems) {
			spellings[strings.ReplaceAll(stem, "_", " ")] = i
		}
	}
	return spellings
})

// likeliestLigature returns the index of the spelling that makes the longest stem between
// before and after, or -1.
func likeliestLigature(before, after string) int {
	const maxStem = 8
	word := before + "*" + after
	for size := min(maxStem, len(word)); size > 1; size-- {
		for from := max(0, len(before)+1-size); from <= min(len(before), len(word)-size); from++ {
			if spelling, ok := stemSpellings()[word[from:from+size]]; ok {
				return spelling
			}
		}
	}
	return -1
}
