package version

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// Build returns a hash of the running program. Unlike Tool, it changes with any
// edit to the code or to the data built into it, and differs between platforms.
var Build = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	sum := xxh3.New()
	_, err = io.Copy(sum, program)
	return fmt.Sprintf("%016x", sum.Sum64()), err
})
