// A self-test as an engineer writes it by habit: each of four lanes in turn gets READS patterns,
// and is faulty if NEEDED of them fail. It has the ports and the registers of the self-test's core
// with --bus apb, so the same driver runs it. UNSURE reads 0, and it refuses no transfer.
module lanes_apb #(parameter READS = 6, NEEDED = 3) (
  input  wire        clk,
  input  wire        rst_n,
  input  wire        s_apb_psel,
  input  wire        s_apb_penable,
  input  wire        s_apb_pwrite,
  input  wire [4:0]  s_apb_paddr,
  input  wire [2:0]  s_apb_pprot,
  input  wire [31:0] s_apb_pwdata,
  input  wire [3:0]  s_apb_pstrb,
  output wire        s_apb_pready,
  output reg  [31:0] s_apb_prdata,
  output wire        s_apb_pslverr,
  output wire        irq,
  output reg  [3:0]  probe_context,
  input  wire        obs_valid,
  input  wire        obs_data,
  output wire        obs_ready
);
  localparam CONTROL = 0, STATUS = 1, IRQ_ENABLE = 2, IRQ_PENDING = 3;
  localparam OBS_DATA = 4, PROBE_CONTEXT = 5, DIAGNOSIS = 6;

  reg [$clog2(READS)-1:0] seen, fails;
  reg [3:0] faulty;
  reg last, busy, done, from_cpu, irq_enable, irq_pending;

  wire [2:0] register = s_apb_paddr[4:2];
  wire writes = s_apb_psel && s_apb_penable && s_apb_pwrite && s_apb_pstrb[0];
  wire commands = writes && register == CONTROL && s_apb_pwdata[1:0] != 0;
  wire take = busy && (from_cpu ? writes && register == OBS_DATA : obs_valid);
  wire failed = from_cpu ? s_apb_pwdata[0] : obs_data;
  wire ends = take && last && probe_context[3];

  assign s_apb_pready = 1;
  assign s_apb_pslverr = 0;
  assign irq = irq_enable && irq_pending;
  assign obs_ready = busy && !from_cpu;

  always @(posedge clk) begin
    if (!busy || commands || take && last) begin
      seen <= 0;
      fails <= 0;
      last <= 0;
    end else if (take) begin
      seen <= seen + 1;
      fails <= fails + failed;
      last <= seen == READS - 2;
    end
    if (commands) probe_context <= 1;
    else if (take && last) probe_context <= probe_context << 1;
    if (take && last) faulty <= {fails >= NEEDED || failed && fails == NEEDED - 1, faulty[3:1]};

    if (!rst_n) {busy, done, from_cpu, irq_enable, irq_pending} <= 0;
    else begin
      if (commands) {busy, done} <= {s_apb_pwdata[0], 1'b0};
      else if (ends) {busy, done} <= 2'b01;
      if (writes && register == CONTROL) from_cpu <= s_apb_pwdata[2];
      if (writes && register == IRQ_ENABLE) irq_enable <= s_apb_pwdata[0];
      if (ends) irq_pending <= 1;
      else if (writes && register == IRQ_PENDING && s_apb_pwdata[0]) irq_pending <= 0;
    end
  end

  always @* case (register)
    CONTROL:       s_apb_prdata = {from_cpu, 2'b00};
    STATUS:        s_apb_prdata = {done, busy};
    IRQ_ENABLE:    s_apb_prdata = irq_enable;
    IRQ_PENDING:   s_apb_prdata = irq_pending;
    PROBE_CONTEXT: s_apb_prdata = probe_context;
    DIAGNOSIS:     s_apb_prdata = faulty;
    default:       s_apb_prdata = 0;
  endcase
endmodule
