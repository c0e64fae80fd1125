// Five readings of a qubit. Its noise is skewed, so two ones are enough to decide 1.
module readout_bench;
  reg clk = 0, rst_n = 0;
  reg [4:0] readings = 5'b01001;
  wire done, state;

  vote controller (
    .clk(clk), .rst_n(rst_n), .probe_context(), .obs_valid(1'b1), .obs_data(readings[0]),
    .obs_ready(), .done(done), .diagnosis(state)
  );

  always #5 clk = ~clk;
  always @(posedge clk) begin
    rst_n <= 1;
    if (rst_n) readings <= readings >> 1;
    if (rst_n && done) begin
      $display("decided %b", state);
      $finish;
    end
  end
endmodule
