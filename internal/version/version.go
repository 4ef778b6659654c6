// Package version names this build of the tool.
package version

// Tool is recorded in datasets and results. A run resumes only under the same version,
// so it must rise with any release that changes what an agent reads.
const Tool = "0.2.0"
