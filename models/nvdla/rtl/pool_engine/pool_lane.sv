// Pools one int8 channel. `result` covers the window so far, the present element included.
module pool_lane
  import pool_pkg::*;
(
    input  logic               clk,
    input  arithmetic_t        arithmetic,
    input  logic               clear,
    input  logic               take,
    input  logic               in_cube,
    input  logic signed [ 7:0] element,
    output logic        [ 7:0] result
);

  logic signed [13:0] sum, next_sum;
  logic signed [7:0] extreme, next_extreme;

  // Times a 16-bit fraction. Ties round away from zero.
  function automatic logic signed [13:0] scaled(logic signed [13:0] value, logic [16:0] fraction);
    return 14'((32'(value) * signed'(32'(fraction)) + (value < 0 ? 32'sh7fff : 32'sh8000)) >>> 16);
  endfunction

  wire is_max = arithmetic.method == MAX;
  wire wins = is_max ? element > extreme : element < extreme;
  wire signed [7:0] addend = in_cube ? element : arithmetic.pad_value;

  assign next_sum = sum + 14'(addend);
  assign next_extreme = in_cube && wins ? element : extreme;
  assign result = arithmetic.method == AVERAGE ?
      8'(scaled(scaled(next_sum, arithmetic.reciprocal_x), arithmetic.reciprocal_y)) : next_extreme;

  always_ff @(posedge clk) begin
    if (clear) begin
      sum <= 0;
      extreme <= is_max ? -8'sd128 : 8'sd127;
    end else if (take) begin
      sum <= next_sum;
      extreme <= next_extreme;
    end
  end

endmodule
