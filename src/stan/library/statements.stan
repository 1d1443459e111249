// What the compiler itself calls for some statements.

real target();
int truncation__(real y, real low, real high) {
  require__(y >= low && y <= high, "the outcome, ", y, ", is outside its truncation, ", low, " to ", high);
  return 0;
}
