import com.baidu.paddle.lite.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/** Uses the Java API as an app does, on the model that check.h describes. Run with assertions on. */
public class Lite {
  static void checkAnswers(PaddlePredictor predictor) {
    Tensor x = predictor.getInput(0), ids = predictor.getInput(1);
    assert x.resize(new long[] {1, 3}) && x.setData(new float[] {5, 5, 5}) && !x.setData(new float[2]);
    assert ids.resize(new long[] {1, 1}) && ids.setData(new long[] {1L << 40});
    assert predictor.run();
    Tensor y = predictor.getOutput(0);
    assert Arrays.equals(y.shape(), new long[] {1, 3})
        && Arrays.equals(y.getFloatData(), new float[] {5, 10, 15});
    assert predictor.getTensor("same").getLongData()[0] == 1L << 40;
    checkThrows("int64, not int32", predictor.getTensor("same")::getIntData);
    assert ids.setData(new int[] {-7}) && ids.getLongData()[0] == -7;
    assert predictor.run() && predictor.getTensor("same").getIntData()[0] == -7;
    assert y.isReadOnly() && !y.setData(new float[3]) && predictor.getOutput(2) == null;
  }

  static void checkThrows(String words, Runnable work) {
    try {
      work.run();
      assert false : words;
    } catch (RuntimeException error) {
      assert error.getMessage().contains(words) : error;
    }
  }

  public static void main(String[] arguments) throws Exception {
    String folder = arguments[0];
    MobileConfig mobile = new MobileConfig();
    mobile.setModelFromFile(folder + "/model.nb");
    mobile.setPowerMode(PowerMode.LITE_POWER_HIGH);
    mobile.setThreads(2);
    PaddlePredictor predictor = PaddlePredictor.createPaddlePredictor(mobile);
    checkThrows("has no data", predictor::run);
    checkAnswers(predictor);
    Tensor x = predictor.getInput(0), y = predictor.getOutput(0);
    checkThrows("another type", y::getIntData);
    assert x.setData(new byte[] {1, -2, 3}) && x.getByteData()[1] == -2;
    assert x.setData(new int[] {1, 2, 3}) && x.getIntData()[2] == 3;
    checkThrows("must be float32, not int32", predictor::run);
    assert predictor.getVersion().startsWith("sampan ");
    predictor.close();
    checkThrows("closed", y::shape);

    byte[] bytes = Files.readAllBytes(Paths.get(folder, "model.nb"));
    mobile.setModelFromBuffer(new String(bytes, StandardCharsets.ISO_8859_1));
    checkAnswers(PaddlePredictor.createPaddlePredictor(mobile));
    String odd = "\u6a21\u578b\ud83d\ude00";
    mobile.setModelFromFile(odd);
    checkThrows(odd, () -> PaddlePredictor.createPaddlePredictor(mobile));

    CxxConfig config = new CxxConfig();
    config.setModelDir(folder);
    config.setValidPlaces(new Place[] {new Place(Place.TargetType.ARM, Place.PrecisionType.FLOAT)});
    assert PaddlePredictor.createPaddlePredictor(config).saveOptimizedModel(folder + "/saved");
    mobile.setModelFromFile(folder + "/saved.nb");
    checkAnswers(PaddlePredictor.createPaddlePredictor(mobile));
  }
}
