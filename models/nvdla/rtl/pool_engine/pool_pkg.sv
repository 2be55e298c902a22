// What the parts of the pooling engine share.
package pool_pkg;

  typedef enum logic [1:0] {
    AVERAGE = 2'd0,
    MAX = 2'd1,
    MIN = 2'd2
  } method_t;

  // One direction of the window. As in the registers, all but `padding` are one less than they count.
  typedef struct packed {
    logic [12:0] input_size;
    logic [12:0] output_size;
    logic [3:0]  kernel;
    logic [3:0]  stride;
    logic [2:0]  padding;
  } axis_t;

  typedef struct packed {
    logic [31:0] address;
    logic [31:0] line_stride;
    logic [31:0] surface_stride;
  } cube_t;

  typedef struct packed {
    axis_t x;
    axis_t y;
    logic [12:0] channels;
    cube_t source;
    cube_t destination;
  } shape_t;

  typedef struct packed {
    method_t method;
    logic [7:0] pad_value;
    logic [16:0] reciprocal_x;
    logic [16:0] reciprocal_y;
  } arithmetic_t;

  // One position of one window.
  typedef struct packed {
    logic in_cube;  // else it is padding
    logic ends_window;
    logic [31:0] source;
    logic [31:0] destination;
  } tap_t;

endpackage
