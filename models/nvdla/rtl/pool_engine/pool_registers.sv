// The registers of PDP_RDMA and PDP in their two groups, and PDP's bits of GLB's interrupt registers.
module pool_registers
  import pool_pkg::*;
(
    input logic clk,
    input logic rst_n,

    input  logic        csb_valid,
    input  logic        csb_write,
    input  logic [15:0] csb_address,
    input  logic [31:0] csb_data,
    output logic        answer_valid,
    output logic [31:0] answer,
    output logic        irq,

    output logic        enabled,  // both units, in the group whose turn it is
    output shape_t      shape,
    output arithmetic_t arithmetic,
    input  logic        done
);

  localparam logic [15:0] IntrMask = 16'h1004 / 4, IntrStatus = 16'h100c / 4;
  localparam logic [4:0] UnitPages = 5'h0a / 2;  // PDP_RDMA at 0xa000, PDP at 0xb000
  localparam logic Reader = 1'b0, Pooler = 1'b1;

  // Word offsets in either unit.
  localparam logic [5:0] Status = 0, Pointer = 1, Enable = 2;
  localparam logic [5:0] InWidth = 3, InHeight = 4, InChannels = 5, OutWidth = 6, OutHeight = 7, Mode = 9;
  localparam logic [5:0] Kernel = 13, ReciprocalX = 14, ReciprocalY = 15, Padding = 16, PadValue = 17;
  localparam logic [5:0] Source = 7, Destination = 28;  // address, its high word, line stride, surface stride

  logic [31:0] words[2][2][64];  // unit, group, offset
  logic [1:0][1:0] group_enabled;
  logic [1:0] producer;
  logic consumer;
  logic [1:0] mask, status;

  wire in_units = csb_address[15:11] == UnitPages && csb_address[9:6] == 0;
  wire unit = csb_address[10];
  wire [5:0] offset = csb_address[5:0];
  wire group = producer[unit];
  wire writing = csb_valid && csb_write;
  wire writable = writing && in_units && !group_enabled[unit][group];

  function automatic logic [15:0] group_status(logic which);
    return !group_enabled[unit][which] ? 16'd0 : which == consumer ? 16'd1 : 16'd2;
  endfunction

  function automatic logic [31:0] read_word();
    if (csb_address == IntrMask) return {26'b0, mask, 4'b0};
    if (csb_address == IntrStatus) return {26'b0, status, 4'b0};
    if (!in_units) return 0;
    case (offset)
      Status:  return {group_status(1'b1), group_status(1'b0)};
      Pointer: return {15'b0, consumer, 15'b0, group};
      Enable:  return {31'b0, group_enabled[unit][group]};
      default: return words[unit][group][offset];
    endcase
  endfunction

  always_ff @(posedge clk) begin
    answer <= read_word();
    if (writable) words[unit][group][offset] <= csb_data;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      {answer_valid, group_enabled, producer, consumer, mask, status} <= '0;
    end else begin
      answer_valid <= csb_valid && !csb_write;
      if (writing && csb_address == IntrMask) mask <= csb_data[5:4];
      if (writing && csb_address == IntrStatus) status <= status & ~csb_data[5:4];
      if (writing && in_units && offset == Pointer) producer[unit] <= csb_data[0];
      if (writable && offset == Enable) group_enabled[unit][group] <= csb_data[0];
      if (done) begin
        group_enabled[Reader][consumer] <= 1'b0;
        group_enabled[Pooler][consumer] <= 1'b0;
        status[consumer] <= 1'b1;
        consumer <= !consumer;
      end
    end
  end

  function automatic cube_t cube_at(logic owner, logic [5:0] first);
    return {words[owner][consumer][first], words[owner][consumer][first+2], words[owner][consumer][first+3]};
  endfunction

  logic [31:0] pooler[64];
  assign pooler = words[Pooler][consumer];

  assign irq = |(status & ~mask);
  assign enabled = group_enabled[Reader][consumer] && group_enabled[Pooler][consumer];
  assign shape = '{
          x: {pooler[InWidth][12:0], pooler[OutWidth][12:0], pooler[Kernel][3:0], pooler[Kernel][19:16], pooler[Padding][2:0]},
          y: {pooler[InHeight][12:0], pooler[OutHeight][12:0], pooler[Kernel][11:8], pooler[Kernel][23:20], pooler[Padding][6:4]},
          channels: pooler[InChannels][12:0],
          source: cube_at(Reader, Source),
          destination: cube_at(Pooler, Destination)
      };
  assign arithmetic = '{
          method: method_t'(pooler[Mode][1:0]),
          pad_value: pooler[PadValue][7:0],
          reciprocal_x: pooler[ReciprocalX][16:0],
          reciprocal_y: pooler[ReciprocalY][16:0]
      };

endmodule
