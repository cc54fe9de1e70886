// Package install fetches and builds what the peers of several suites need.
package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

// Sources returns the content of a peer's files, as the input of what is made from them.
func Sources(dir string, names ...string) (string, error) {
	var all []byte
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return "", err
		}
		all = append(all, data...)
	}
	return string(all), nil
}

// Conda installs packages that the machine lacks, and returns their prefix.
func Conda(env *bench.Env, name string, packages ...string) (string, error) {
	prefix := filepath.Join(env.Dir, "peers", name)
	return prefix, work.Step(prefix, strings.Join(packages, " "), func() error {
		args := []string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
		if _, err := work.Run(env.Dir, "micromamba", append(args, packages...)...); err != nil {
			return fmt.Errorf("install %s, or micromamba to fetch it: %w", name, err)
		}
		return nil
	})
}

// Tool finds a program on PATH, or else installs the package that has it. It returns the
// start of a command line.
func Tool(env *bench.Env, program, pinned string) ([]string, error) {
	if _, err := exec.LookPath(program); err == nil {
		return []string{program}, nil
	}
	prefix, err := Conda(env, program+"-tools", pinned)
	return []string{"micromamba", "run", "--prefix", prefix, program}, err
}

// javaVersion returns the major version of the JDK at home, or 0 if there is none.
func javaVersion(home string) int {
	release, _ := os.ReadFile(filepath.Join(home, "release"))
	found := regexp.MustCompile(`JAVA_VERSION="(\d+)`).FindSubmatch(release)
	if _, err := os.Stat(filepath.Join(home, "bin", "javac")); err != nil || found == nil {
		return 0
	}
	version, _ := strconv.Atoi(string(found[1]))
	return version
}

func findJDK(env *bench.Env) (string, error) {
	const least = 21 // for Lucene 10
	best := os.Getenv("JAVA_HOME")
	if best != "" && javaVersion(best) >= least {
		return best, nil
	}
	homes, _ := filepath.Glob("/usr/lib/jvm/*")
	for _, home := range homes {
		if javaVersion(home) > javaVersion(best) {
			best = home
		}
	}
	if javaVersion(best) >= least {
		return best, nil
	}
	prefix, err := Conda(env, "openjdk", "openjdk=25")
	return filepath.Join(prefix, "lib", "jvm"), err
}

// Pinned returns the first group of the pattern's first match.
func Pinned(code, pattern string) string {
	if found := regexp.MustCompile(pattern).FindStringSubmatch(code); found != nil {
		return found[1]
	}
	return "of unknown version"
}

// A Program is an installed peer.
type Program struct {
	Version string
	// Code is the program's source, on which its indexes depend.
	Code    string
	Command []string
}

// Lucene compiles classes of the folder lucene. The first is the one that runs.
func Lucene(env *bench.Env, classes ...string) (Program, error) {
	from, into := filepath.Join(env.Repo, "benchmarks", "lucene"), filepath.Join(env.Dir, "peers", "lucene-"+classes[0])
	jdk, err := findJDK(env)
	if err != nil {
		return Program{}, err
	}
	var files []string
	for _, class := range classes {
		files = append(files, class+".java")
	}
	code, err := Sources(from, append([]string{"pom.xml"}, files...)...)
	if err != nil {
		return Program{}, err
	}
	classPath := into + ":" + filepath.Join(into, "*")
	err = work.Step(into, code+jdk, func() error {
		maven, err := Tool(env, "mvn", "maven=3.9")
		if err != nil {
			return err
		}
		if _, err := RunIn(from, maven, "--batch-mode", "--quiet",
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory="+into,
			"-DmarkersDirectory="+into); err != nil {
			return err
		}
		_, err = RunIn(from, []string{filepath.Join(jdk, "bin", "javac"), "-cp", classPath, "-d", into}, files...)
		return err
	})
	version := fmt.Sprintf("%s on Java %d", Pinned(code, `<version>(\d+\.[\d.]+)<`), javaVersion(jdk))
	return Program{Version: version, Code: code, Command: []string{
		filepath.Join(jdk, "bin", "java"), "--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-Xms3g", "-Xmx3g", "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch", fmt.Sprint("-XX:ActiveProcessorCount=", env.Threads),
		"-cp", classPath, classes[0],
	}}, err
}

// RunIn is work.Run for the start of a command line.
func RunIn(dir string, command []string, args ...string) ([]byte, error) {
	return work.Run(dir, command[0], slices.Concat(command[1:], args)...)
}
