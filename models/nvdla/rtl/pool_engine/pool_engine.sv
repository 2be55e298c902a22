// An int8 pooling engine with the registers and ports of NVDLA's PDP, for cubes in DRAM.
//
// It has no line buffer: it reads each window from memory, an atom a cycle, and pools all the atom's channels side by
// side. One walker asks for the atoms and a second, some way behind, takes them, so no queue is needed between them.
module pool_engine
  import pool_pkg::*;
#(
    parameter int AtomBytes = 8,
    parameter int MostReads = 64  // in flight
) (
    input logic dla_core_clk,
    input logic dla_reset_rstn,

    input  logic        csb2nvdla_valid,
    output logic        csb2nvdla_ready,
    input  logic [15:0] csb2nvdla_addr,
    input  logic [31:0] csb2nvdla_wdat,
    input  logic        csb2nvdla_write,
    output logic        nvdla2csb_valid,
    output logic [31:0] nvdla2csb_data,
    output logic        dla_intr,

    output logic                   nvdla_core2dbb_ar_arvalid,
    input  logic                   nvdla_core2dbb_ar_arready,
    output logic [            7:0] nvdla_core2dbb_ar_arid,
    output logic [            3:0] nvdla_core2dbb_ar_arlen,
    output logic [           31:0] nvdla_core2dbb_ar_araddr,
    input  logic                   nvdla_core2dbb_r_rvalid,
    output logic                   nvdla_core2dbb_r_rready,
    input  logic [            7:0] nvdla_core2dbb_r_rid,
    input  logic                   nvdla_core2dbb_r_rlast,
    input  logic [8*AtomBytes-1:0] nvdla_core2dbb_r_rdata,

    output logic                   nvdla_core2dbb_aw_awvalid,
    input  logic                   nvdla_core2dbb_aw_awready,
    output logic [            7:0] nvdla_core2dbb_aw_awid,
    output logic [            3:0] nvdla_core2dbb_aw_awlen,
    output logic [           31:0] nvdla_core2dbb_aw_awaddr,
    output logic                   nvdla_core2dbb_w_wvalid,
    input  logic                   nvdla_core2dbb_w_wready,
    output logic [8*AtomBytes-1:0] nvdla_core2dbb_w_wdata,
    output logic [  AtomBytes-1:0] nvdla_core2dbb_w_wstrb,
    output logic                   nvdla_core2dbb_w_wlast,
    input  logic                   nvdla_core2dbb_b_bvalid,
    output logic                   nvdla_core2dbb_b_bready,
    input  logic [            7:0] nvdla_core2dbb_b_bid
);

  localparam logic [7:0] AxiId = 2;

  wire clk = dla_core_clk;
  wire rst_n = dla_reset_rstn;

  logic enabled, running, done;
  shape_t shape;
  arithmetic_t arithmetic;

  pool_registers registers (
      .csb_valid(csb2nvdla_valid),
      .csb_write(csb2nvdla_write),
      .csb_address(csb2nvdla_addr),
      .csb_data(csb2nvdla_wdat),
      .answer_valid(nvdla2csb_valid),
      .answer(nvdla2csb_data),
      .irq(dla_intr),
      .*
  );
  assign csb2nvdla_ready = 1'b1;

  // Asking.
  tap_t ahead;
  logic all_asked;
  int   reads_in_flight;
  wire  asking = running && !all_asked;
  wire  asked = nvdla_core2dbb_ar_arvalid && nvdla_core2dbb_ar_arready;

  pool_walker #(AtomBytes) asker (
      .restart(!running),
      .step(asking && (asked || !ahead.in_cube)),
      .tap(ahead),
      .finished(all_asked),
      .*
  );
  assign nvdla_core2dbb_ar_arvalid = asking && ahead.in_cube && reads_in_flight < MostReads;
  assign nvdla_core2dbb_ar_araddr = ahead.source;
  assign nvdla_core2dbb_ar_arid = AxiId;
  assign nvdla_core2dbb_ar_arlen = 0;

  // Pooling. A window ends only when the result before it has left.
  tap_t behind;
  logic all_taken;
  logic [8*AtomBytes-1:0] results;
  wire address_waits = nvdla_core2dbb_aw_awvalid && !nvdla_core2dbb_aw_awready;
  wire data_waits = nvdla_core2dbb_w_wvalid && !nvdla_core2dbb_w_wready;
  wire can_take = running && !all_taken && !(behind.ends_window && (address_waits || data_waits));
  wire take = can_take && (nvdla_core2dbb_r_rvalid || !behind.in_cube);
  wire emit = take && behind.ends_window;

  pool_walker #(AtomBytes) taker (
      .restart(!running),
      .step(take),
      .tap(behind),
      .finished(all_taken),
      .*
  );
  assign nvdla_core2dbb_r_rready = can_take && behind.in_cube;

  for (genvar channel = 0; channel < AtomBytes; channel++) begin : lanes
    pool_lane lane (
        .clear(!running || emit),
        .in_cube(behind.in_cube),
        .element(nvdla_core2dbb_r_rdata[8*channel+:8]),
        .result(results[8*channel+:8]),
        .*
    );
  end

  // Writing. The layer is done when the last write has been answered.
  int writes_in_flight;

  assign nvdla_core2dbb_aw_awid = AxiId;
  assign nvdla_core2dbb_aw_awlen = 0;
  assign nvdla_core2dbb_w_wstrb = '1;
  assign nvdla_core2dbb_w_wlast = 1'b1;
  assign nvdla_core2dbb_b_bready = 1'b1;
  assign done = running && all_asked && all_taken && writes_in_flight == 0;

  always_ff @(posedge clk) begin
    if (emit) begin
      nvdla_core2dbb_aw_awaddr <= behind.destination;
      nvdla_core2dbb_w_wdata   <= results;
    end
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      {running, nvdla_core2dbb_aw_awvalid, nvdla_core2dbb_w_wvalid, reads_in_flight, writes_in_flight} <= '0;
    end else begin
      running <= enabled && !done;
      nvdla_core2dbb_aw_awvalid <= emit || address_waits;
      nvdla_core2dbb_w_wvalid <= emit || data_waits;
      reads_in_flight <= reads_in_flight + int'(asked) - int'(take && behind.in_cube);
      writes_in_flight <= writes_in_flight + int'(emit) - int'(nvdla_core2dbb_b_bvalid);
    end
  end

  // There is one ID, every burst is one beat, and each walker serves one side.
  wire unused = &{nvdla_core2dbb_r_rid, nvdla_core2dbb_r_rlast, nvdla_core2dbb_b_bid, ahead.ends_window,
                  ahead.destination, behind.source};

endmodule
