package results

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rcabench/rcabench/schema"
)

// A GradeKey names one grader's verdict on one trial. Only an answered trial is graded,
// and no later attempt replaces one.
type GradeKey struct {
	schema.TrialKey
	Grader string `json:"grader"`
	// Mark changes with the grader, so that its earlier grades do not count.
	Mark string `json:"mark"`
}

type gradeLine struct {
	GradeKey
	schema.Grade
}

// Grades returns all the grades in dir.
func Grades(dir string) (map[GradeKey]schema.Grade, error) {
	grades := map[GradeKey]schema.Grade{}
	_, err := eachLine(filepath.Join(dir, gradesFile), func(data []byte) error {
		var line gradeLine
		err := json.Unmarshal(data, &line)
		grades[line.GradeKey] = line.Grade
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return grades, err
}

// gradesOf returns those that the run's present graders gave a trial, by name.
func (h *Header) gradesOf(key schema.TrialKey, all map[GradeKey]schema.Grade) map[string]schema.Grade {
	var own map[string]schema.Grade
	for name, mark := range h.Graders {
		if grade, given := all[GradeKey{key, name, mark}]; given {
			if own == nil {
				own = map[string]schema.Grade{}
			}
			own[name] = grade
		}
	}
	return own
}

// AppendGrade is Append for a grade.
func (f *Folder) AppendGrade(key GradeKey, grade schema.Grade) error {
	line, err := json.Marshal(gradeLine{key, grade})
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.grades == nil {
		if f.grades, err = openGrades(f.path(gradesFile)); err != nil {
			return err
		}
	}
	if _, err := f.grades.Write(append(line, '\n')); err != nil {
		// The next to open it cuts off what was written.
		err = errors.Join(err, f.grades.Close())
		f.grades = nil
		return err
	}
	return f.grades.Sync()
}

// openGrades drops a last line that was cut short.
func openGrades(path string) (*os.File, error) {
	size, err := eachLine(path, func([]byte) error { return nil })
	if err == nil {
		err = os.Truncate(path, size)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
}

// WholeTrials calls visit with each trial in dir and its steps, oldest first, until
// visit fails.
func WholeTrials(dir string, visit func(schema.Trial) error) error {
	var stop error
	err := eachTrial(dir, true, func(t schema.Trial) error {
		stop = visit(t)
		return stop
	})
	if stop != nil {
		return stop
	}
	return err
}
