// Package simulation holds the test that runs real engines, in simulated time,
// on a store that fails as a seed dictates, and compares them with a model.
//
// To cover a new request, give it a type that implements operation, add what it
// changes to state, and add a row to mix.
package simulation
