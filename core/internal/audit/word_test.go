package audit

import "testing"

func TestSalvagedTextIsFoundByAnotherFormOfTheWord(t *testing.T) {
	for word, form := range map[string]string{
		"running": "runs", "Häuser": "Haus", "hommes": "l'homme", "книгами": "книга", "kitaplar": "KİTAP", "IŞIKLAR": "ışık", "manen": "maan",
	} {
		w := newWord(word, nil)
		if !w.inAnotherForm("some words, " + form + " and others") {
			t.Errorf("%s does not find %s", word, form)
		}
		if w.inAnotherForm("some words, and others") {
			t.Errorf("%s is found where no form of it is", word)
		}
	}
}
