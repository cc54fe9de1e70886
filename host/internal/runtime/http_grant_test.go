package runtime

import (
	"net/url"
	"testing"
)

func TestAGrantIsOneNameAndOnePort(t *testing.T) {
	p := &Plugin{Config: Config{AllowHosts: []string{"Kb.example", "db.example:8080", "[::1]:81"}}}
	for address, want := range map[string]bool{
		"https://kb.example/x": true, "http://KB.example:80": true, "https://db.example:8080": true, "http://[::1]:81": true,
		"https://kb.example:80": false, "http://kb.example:8080": false, "http://db.example": false, "http://a.kb.example": false,
		"http://kb.example.test": false, "http://\u212ab.example": false, "ftp://kb.example": false, "http:kb.example": false,
	} {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.mayReach(u); (err == nil) != want {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
