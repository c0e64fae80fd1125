// A qubit's readout as an engineer writes it by habit: READS thresholded reads, and a count of the
// ones. It has the ports of a core with --bus axis, and takes a read at every clock. All requests
// are alike, so it offers them without end.
module majority_axis #(parameter READS = 9, NEEDED = 5) (
  input  wire       clk,
  input  wire       rst_n,
  output wire [7:0] m_axis_probe_tdata,
  output wire       m_axis_probe_tvalid,
  input  wire       m_axis_probe_tready,
  input  wire [7:0] s_axis_obs_tdata,
  input  wire       s_axis_obs_tvalid,
  output wire       s_axis_obs_tready,
  output wire [7:0] m_axis_result_tdata,
  output reg        m_axis_result_tvalid,
  input  wire       m_axis_result_tready,
  output wire       m_axis_result_tlast
);
  reg [$clog2(READS)-1:0] seen, ones;
  reg last, excited;
  wire one = s_axis_obs_tdata[0];
  wire take = s_axis_obs_tvalid & s_axis_obs_tready;

  assign m_axis_probe_tdata = 0;
  assign m_axis_probe_tvalid = rst_n;
  assign s_axis_obs_tready = ~(last & m_axis_result_tvalid);
  assign m_axis_result_tdata = {7'b0, excited};
  assign m_axis_result_tlast = 1;

  always @(posedge clk) begin
    if (!rst_n || take && last) begin
      seen <= 0;
      ones <= 0;
      last <= 0;
    end else if (take) begin
      seen <= seen + 1;
      ones <= ones + one;
      last <= seen == READS - 2;
    end
    if (take && last) excited <= ones >= NEEDED || one && ones == NEEDED - 1;
    m_axis_result_tvalid <= rst_n && (take && last || m_axis_result_tvalid && !m_axis_result_tready);
  end
endmodule
