// Steps through every position of every window of a layer, one for each `step`.
module pool_walker
  import pool_pkg::*;
#(
    parameter int AtomBytes = 8
) (
    input  logic   clk,
    input  logic   restart,
    input  logic   step,
    input  shape_t shape,
    output tap_t   tap,
    output logic   finished
);

  logic [3:0] tap_x, tap_y;
  logic [12:0] x, y, surface;

  // Left of the cube or above it, this wraps round to a large number.
  function automatic logic [31:0] in_input(logic [12:0] window, logic [3:0] stride, logic [3:0] offset, logic [2:0] padding);
    return 32'(window) * (32'(stride) + 1) + 32'(offset) - 32'(padding);
  endfunction

  function automatic logic [31:0] atom_address(cube_t cube, logic [31:0] down, logic [31:0] across);
    return cube.address + 32'(surface) * cube.surface_stride + down * cube.line_stride + across * AtomBytes;
  endfunction

  wire [31:0] column = in_input(x, shape.x.stride, tap_x, shape.x.padding);
  wire [31:0] line = in_input(y, shape.y.stride, tap_y, shape.y.padding);

  wire ends_row = tap_x == shape.x.kernel;
  wire ends_window = ends_row && tap_y == shape.y.kernel;
  wire ends_line = ends_window && x == shape.x.output_size;
  wire ends_surface = ends_line && y == shape.y.output_size;

  assign tap = '{
          in_cube: column <= 32'(shape.x.input_size) && line <= 32'(shape.y.input_size),
          ends_window: ends_window,
          source: atom_address(shape.source, line, column),
          destination: atom_address(shape.destination, 32'(y), 32'(x))
      };
  assign finished = surface > shape.channels / 13'(AtomBytes);

  always_ff @(posedge clk) begin
    if (restart) begin
      {tap_x, tap_y, x, y, surface} <= '0;
    end else if (step) begin
      tap_x <= ends_row ? '0 : tap_x + 1;
      if (ends_row) tap_y <= ends_window ? '0 : tap_y + 1;
      if (ends_window) x <= ends_line ? '0 : x + 1;
      if (ends_line) y <= ends_surface ? '0 : y + 1;
      if (ends_surface) surface <= surface + 1;
    end
  end

endmodule
