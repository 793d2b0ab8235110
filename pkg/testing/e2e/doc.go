// Package e2e tests the built binary as its users meet it. It has only tests.
//
// The tests in the suite run against both shapes: embedded always, and a cluster under the build tag "cluster".
package e2e
