package endtoend

import (
	"fmt"
	"regexp"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

func TestTheCacheSettingsDecideWhatIsEvicted(t *testing.T) {
	t.Parallel()
	s := onBucket(t, testbucket.New(t))
	s.Start()
	s.put(scope, "a")
	s.Stop()
	for _, c := range []struct{ settings, want string }{
		{"budget = '1MB'\nidle = '1s'", "evicted=0 .* budget=1000000 stopped=within_budget"},
		{"budget = '1B'\nidle = '1s'", "evicted=1 bytes=0 budget=1 stopped=within_budget"},
	} {
		s.Config = fastErasure + "[cache]\nevict = true\n" + c.settings
		s.Start()
		check.Eventually(s.t, func() error {
			if !regexp.MustCompile(c.want).MatchString(s.Log()) {
				return fmt.Errorf("the log lacks %q", c.want)
			}
			return nil
		})
		s.Stop()
	}
	s.Start()
	s.wantSources(scope, "a")
}
