// Package contract tests that the commands keep what the last release promised:
// its flags, JSON fields and table columns, and that the files it wrote still
// open. The promises are in testdata/contract. The tests only run the programs,
// so they hold however the code is arranged.
package contract
