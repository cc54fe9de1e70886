package builtin

import (
	"maps"
	"testing"
)

func TestEveryEarlierBuildIsThatOfAPresentModule(t *testing.T) {
	left := maps.Clone(earlierBuilds)
	for _, name := range Names() {
		m, err := Find(name)
		if err != nil {
			t.Fatal(err)
		}
		delete(left, m.Digest)
	}
	for digest := range left {
		t.Errorf("no module has the digest %s any longer: give its new one if it cuts as before, or else remove the entry", digest)
	}
}
